"""Forward scores and one EM step, beside dynamax and hmmlearn on the same models and data."""

import importlib.util
from collections.abc import Iterator
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

import ssl_seq
from experiments import sampled
from experiments.benchmarks.timing import Row, timed
from ssl_seq.estimators import SequenceClassifier


class Shape(NamedTuple):
    sequences: int
    frames: int
    channels: int
    classes: int
    states: int

    def __str__(self) -> str:
        return "{}x{}x{}, {} classes x {} states".format(*self)


PAPER = Shape(sampled.CLASSES * sampled.PER_CLASS, sampled.FRAMES, sampled.CHANNELS, sampled.CLASSES, sampled.STATES)
OTHERS = Shape(60, 20, 3, 3, 4), Shape(40, 5000, 1, 2, 5), Shape(2000, 12, 6, 100, 3), Shape(500, 60, 64, 5, 6)


def _ours(hmm: ssl_seq.Hmm, x: np.ndarray, labels: np.ndarray, score: str, step: str) -> Iterator[Row]:
    batch, scores = (
        ssl_seq.from_padded(x),
        jax.jit(lambda hmm, batch: ssl_seq.class_scores(ssl_seq.to_hcrf(hmm), batch)),
    )
    yield timed(score, "ssl_seq", lambda: scores(hmm, batch), 15)
    model = SequenceClassifier("hmm", hmm.means.shape[1], em_steps=0).fit(x, labels)
    yield timed(score, "ssl_seq predict", lambda: model.predict(x), 15)
    weights = ssl_seq.to_hcrf(hmm)
    size = 1 + x.shape[2] + weights.quadratic.shape[-1]
    left, right = jnp.ones((weights.constant.size, size)), jnp.ones((size, min(4096, len(batch.frames))))
    blocks = jnp.linspace(1, 2, -(-len(batch.frames) // right.shape[1]))
    product = jax.jit(lambda a, b: jax.lax.map(lambda k: jnp.matmul(k * a, b, precision="highest")[:, 0], blocks))
    if jax.default_backend() == "cpu":
        yield timed(score, "emission product alone", lambda: product(left, right))
    prior = ssl_seq.Prior(hmm.chain, 1.0, hmm.means, 0.1, jnp.zeros(()), 0.0, 1e-3)
    assignment, em_step = ssl_seq.Assignment(jnp.ones(len(x)), jnp.asarray(labels)), jax.jit(ssl_seq.em_step)
    yield timed(step, "ssl_seq", lambda: em_step(hmm, batch, assignment, prior), 15)


def _dynamax(hmm: ssl_seq.Hmm, x: np.ndarray, expected: np.ndarray, score: str, step: str) -> Iterator[Row]:
    from dynamax.hidden_markov_model import GaussianHMM

    classes, states, channels = hmm.means.shape
    model = GaussianHMM(states, channels)
    parts = zip(jnp.exp(hmm.chain.start), jnp.exp(hmm.chain.transitions), hmm.means, hmm.covariances, strict=True)
    made = [model.initialize(jax.random.key(0), "prior", *part) for part in parts]
    params, props = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(one for one, _ in made)), made[0][1]
    sequences, by_class = jnp.asarray(x), jnp.asarray(x.reshape(-1, classes, *x.shape[1:]).swapaxes(0, 1))

    def one_class(params: Any, sequences: jax.Array) -> jax.Array:
        return jax.vmap(model.marginal_log_prob, (None, 0))(params, sequences)

    def em_step(params: Any, sequences: jax.Array) -> Any:
        statistics, _ = jax.vmap(model.e_step, (None, 0))(params, sequences)
        return model.m_step(params, props, statistics, model.initialize_m_step_state(params, props))[0]

    # One class at a time is dynamax's faster way on a CPU, and keeps batched LAPACK calls apart.
    scores = jax.jit(lambda params, sequences: jax.lax.map(lambda one: one_class(one, sequences), params))
    steps = jax.jit(lambda params, by_class: jax.lax.map(lambda pair: em_step(*pair), (params, by_class)))
    row = timed(score, "dynamax", lambda: scores(params, sequences), 3)
    yield row._replace(note=_agreement(np.asarray(scores(params, sequences)).T, expected))
    yield timed(step, "dynamax", lambda: steps(params, by_class), 5)


def _hmmlearn(hmm: ssl_seq.Hmm, x: np.ndarray, expected: np.ndarray, score: str, step: str) -> Iterator[Row]:
    from hmmlearn.hmm import GaussianHMM

    (classes, states, channels), x = hmm.means.shape, x.astype(float)

    def model(c: int) -> Any:
        peer = GaussianHMM(states, "full", n_iter=1, init_params="", implementation="log")
        start, moves = (np.exp(np.asarray(p[c], float)) for p in (hmm.chain.start, hmm.chain.transitions))
        peer.n_features, peer.startprob_, peer.transmat_ = channels, start / start.sum(), moves / moves.sum(1)[:, None]
        peer.means_, peer.covars_ = np.array(hmm.means[c], float), np.array(hmm.covariances[c], float)
        return peer

    peers, subset = [model(c) for c in range(classes)], x[: max(1, 2000 // classes)]

    def scores() -> np.ndarray:
        return np.array([[peer.score(sequence) for peer in peers] for sequence in subset])

    note = f"from {len(subset)} sequences; {_agreement(scores(), expected[: len(subset)])}"
    yield timed(score, "hmmlearn", scores, 1, len(x) / len(subset), note)
    own = [(x[c::classes].reshape(-1, channels), [x.shape[1]] * len(x[c::classes])) for c in range(classes)]
    yield timed(step, "hmmlearn", lambda: [model(c).fit(*own[c]) for c in range(classes)], 1)


def _agreement(found: np.ndarray, expected: np.ndarray) -> str:
    gaps = np.abs(found / expected - 1)
    return f"relative gap to our scores: median {np.median(gaps):.0e}, most {gaps.max():.0e}"


def benchmark(shape: Shape) -> Iterator[Row]:
    hmm = sampled.source(shape.classes, shape.states, shape.channels)
    x, labels = sampled.draw(hmm, shape.sequences, shape.frames)
    tasks = f"score {shape}", f"EM step {shape}"
    yield from _ours(hmm, x, labels, *tasks)
    expected = np.asarray(ssl_seq.class_scores(ssl_seq.to_hcrf(hmm), ssl_seq.from_padded(x)) - hmm.log_class_prior)
    for package, peer in ("dynamax", _dynamax), ("hmmlearn", _hmmlearn):
        if importlib.util.find_spec(package):
            yield from peer(hmm, x, expected, *tasks)
