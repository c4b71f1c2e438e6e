"""Forward scores, one EM step and best paths through the functional API, beside peers with the same models."""

import importlib.util
from collections.abc import Iterator

import jax
import jax.numpy as jnp
import numpy as np

import ssl_seq
from experiments.benchmarks.hmm_peers import PEERS, Calls
from experiments.benchmarks.timing import Row, timed
from experiments.benchmarks.workloads import Workload, chosen_shapes, draw_sequences

_TOLERANCE = 1e-3  # Of the median relative gap between a peer's scores and ours.


def _ours(work: Workload) -> Calls:
    hmm, sequences, labels = work.hmm, work.sequences, jnp.asarray(work.labels)
    batch = ssl_seq.pack(sequences) if isinstance(sequences, list) else ssl_seq.from_padded(sequences)
    prior = ssl_seq.Prior(hmm.chain, 1.0, hmm.means, 0.1, jnp.zeros(()), 0.0, 1e-3)
    prior, assignment = jax.device_put((prior, ssl_seq.Assignment(jnp.ones(len(labels)), labels)))
    score = jax.jit(lambda hmm, batch: ssl_seq.class_scores(ssl_seq.to_hcrf(hmm), batch) - hmm.log_class_prior)
    step, decode = jax.jit(ssl_seq.em_step), jax.jit(lambda hmm, *rest: ssl_seq.align(ssl_seq.to_hcrf(hmm), *rest))
    return {
        "score": lambda: score(hmm, batch),
        "EM step": lambda: step(hmm, batch, assignment, prior),
        "Viterbi": lambda: decode(hmm, batch, labels),
    }


def benchmark(shapes: list[str]) -> Iterator[Row]:
    for name, shape in chosen_shapes(shapes).items():
        work = draw_sequences(shape)
        ours = _ours(work)
        yield from (timed(f"{name}: {operation}", "ssl_seq", call) for operation, call in ours.items())
        expected = np.asarray(ours["score"]())
        for tool in filter(importlib.util.find_spec, PEERS):
            for operation, call in PEERS[tool](work).items():
                row = timed(f"{name}: {operation}", tool, call)
                yield _checked(row, np.asarray(call()), expected) if operation == "score" else row


def _checked(row: Row, found: np.ndarray, expected: np.ndarray) -> Row:
    """Scaled up to all the sequences, and with a note if the peer's scores are not ours."""
    scale, gap = len(expected) / len(found), np.median(np.abs(found / expected[: len(found)] - 1))
    note = "" if gap < _TOLERANCE else f"scores differ by {gap:.1%}"
    return row._replace(cold_seconds=scale * row.cold_seconds, seconds=scale * row.seconds, note=note)
