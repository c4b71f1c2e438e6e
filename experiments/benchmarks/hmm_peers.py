"""Other libraries' HMMs, each set up in its fastest way on our models and data.

A peer maps the names of operations to calls. "score" gives [sequences, C] log-likelihoods, perhaps of only the first
sequences; "EM step" and "Viterbi" take each sequence under its own class.
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from experiments.benchmarks.workloads import Workload

Calls = dict[str, Callable[[], Any]]


def _parameters(work: Workload) -> list[tuple[np.ndarray, ...]]:
    """For each class: the start and transition probabilities, the means and the covariances."""
    chain, means, covariances = jax.tree.map(lambda x: np.array(x, float), work.hmm[1:])
    start, moves = (np.exp(x) / np.exp(x).sum(-1, keepdims=True) for x in (chain.start, chain.transitions))
    return list(zip(start, moves, means, covariances, strict=True))


def dynamax(work: Workload) -> Calls:
    from dynamax.hidden_markov_model import GaussianHMM

    if isinstance(work.sequences, list):  # It has no masks, so it would compile anew for every length.
        return {}
    model = GaussianHMM(*work.hmm.means.shape[1:])
    made = [model.initialize(jax.random.key(0), "prior", *map(jnp.asarray, part)) for part in _parameters(work)]
    params, props = jax.tree.map(lambda *leaves: jnp.stack(leaves), *(one for one, _ in made)), made[0][1]
    sequences, own = jnp.asarray(work.sequences), jnp.stack([np.asarray(work.of_class(c)) for c in range(len(made))])

    def em_step(params: Any, sequences: jax.Array) -> Any:
        statistics, _ = jax.vmap(model.e_step, (None, 0))(params, sequences)
        return model.m_step(params, props, statistics, model.initialize_m_step_state(params, props))[0]

    # One class at a time is the faster way on a CPU, and keeps batched LAPACK calls apart.
    def by_class(function: Callable, *arguments: Any) -> Any:
        on_cpu = jax.default_backend() == "cpu"
        return jax.lax.map(lambda x: function(*x), arguments) if on_cpu else jax.vmap(function)(*arguments)

    score = jax.jit(
        lambda params, x: by_class(lambda one: jax.vmap(model.marginal_log_prob, (None, 0))(one, x), params).T
    )
    step = jax.jit(lambda params, own: by_class(em_step, params, own))
    decode = jax.jit(lambda params, own: by_class(jax.vmap(model.most_likely_states, (None, 0)), params, own))
    return {
        "score": lambda: score(params, sequences),
        "EM step": lambda: step(params, own),
        "Viterbi": lambda: decode(params, own),
    }


def hmmlearn(work: Workload) -> Calls:
    from hmmlearn.hmm import GaussianHMM

    def model(start: np.ndarray, moves: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> Any:
        form = "scaling" if means.shape[1] < 32 else "log"  # The faster form underflows on wide frames.
        peer = GaussianHMM(len(start), "full", n_iter=1, init_params="", implementation=form)
        peer.n_features, peer.startprob_, peer.transmat_ = means.shape[1], start, moves
        peer.means_, peer.covars_ = means, covariances
        return peer

    parts = _parameters(work)
    peers, first = [model(*part) for part in parts], [x.astype(float) for x in work.sequences[: 2000 // len(parts)]]
    own = [(np.concatenate(x, dtype=float), list(map(len, x))) for x in map(work.of_class, range(len(parts)))]
    return {
        "score": lambda: np.array([[peer.score(sequence) for peer in peers] for sequence in first]),
        "EM step": lambda: [model(*part).fit(*data) for part, data in zip(parts, own, strict=True)],
        "Viterbi": lambda: [peer.predict(*data) for peer, data in zip(peers, own, strict=True)],
    }


def pomegranate(work: Workload) -> Calls:
    import torch
    from pomegranate.distributions import Normal
    from pomegranate.hmm import DenseHMM

    if isinstance(work.sequences, list):  # It takes one length at a time.
        return {}
    device = "cuda" if torch.cuda.is_available() else "cpu"

    def tensor(values: Any) -> Any:
        return torch.tensor(np.asarray(values), dtype=torch.float32, device=device)

    def model(start: np.ndarray, moves: np.ndarray, means: np.ndarray, covariances: np.ndarray) -> Any:
        states = [Normal(*map(tensor, pair), check_data=False) for pair in zip(means, covariances, strict=True)]
        return DenseHMM(states, *map(tensor, (moves, start, np.ones(len(start)))), check_data=False).to(device)

    peers, sequences = [model(*part) for part in _parameters(work)], tensor(work.sequences)
    own = [(peer, tensor(work.of_class(c))) for c, peer in enumerate(peers)]
    return {
        "score": lambda: torch.stack([peer.log_probability(sequences) for peer in peers], 1).cpu().numpy(),
        "EM step": lambda: [peer.summarize(x).cpu() for peer, x in own],  # The E-step alone.
        "Viterbi": lambda: [peer.viterbi(x).cpu() for peer, x in own],
    }


PEERS = {"dynamax": dynamax, "pomegranate": pomegranate, "hmmlearn": hmmlearn}
