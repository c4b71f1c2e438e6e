import dataclasses

import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from ssl_seq import MASK, Chain, from_flat, tagging
from ssl_seq.tagging import windows
from tests.tagging_support import enumerate_paths

STATES, LENGTHS, COUNT = 3, [4, 1, 3, 5], 6
seeds = st.integers(0, 10_000)


def random_lattice(seed):
    random = np.random.default_rng(seed)
    start, moves, end = (random.normal(size=(1, *[STATES] * rank)).astype(np.float32) for rank in (1, 2, 1))
    moves[0, 0, 1] = MASK
    scores = 2 * random.normal(size=(sum(LENGTHS), STATES))
    return tagging.Lattice(Chain(start, moves, end), from_flat(scores, LENGTHS, 5)), np.split(
        scores, np.cumsum(LENGTHS)[:-1]
    )


@jax.jit
def everything(lattice):
    best = lattice.viterbi()
    ranked = tagging.n_best(*lattice, COUNT)
    return lattice.log_partition(), lattice.marginals(), lattice.entropy(), best, lattice.path_scores(best), *ranked


@given(seeds)
def test_likelihood_marginals_entropy_and_best_paths_equal_enumeration(seed):
    lattice, sentences = random_lattice(seed)
    total, marginals, entropy, best, best_score, ranked, ranked_scores = map(np.asarray, everything(lattice))
    for at, (scores, first) in enumerate(zip(sentences, np.cumsum(LENGTHS) - LENGTHS, strict=True)):
        paths, weights = enumerate_paths(lattice.chain, scores)
        rows, log_z = slice(first, first + len(scores)), np.logaddexp.reduce(weights)
        probabilities, order = np.exp(weights - log_z), np.argsort(-weights)[:COUNT]
        np.testing.assert_allclose(total[at], log_z, atol=1e-4)
        np.testing.assert_allclose(marginals[rows], np.tensordot(probabilities, np.eye(STATES)[paths], 1), atol=1e-4)
        np.testing.assert_allclose(entropy[at], -probabilities @ (weights - log_z), atol=1e-3)
        np.testing.assert_array_equal(best[rows], paths[order[0]])
        np.testing.assert_allclose(best_score[at], weights.max(), atol=1e-4)
        np.testing.assert_array_equal(ranked[rows, : len(order)].T, paths[order])
        np.testing.assert_allclose(ranked_scores[at, : len(order)], weights[order], atol=1e-4)
        assert (ranked_scores[at, len(order) :] < MASK / 2).all()


def test_scores_add_sparse_values_and_the_dense_features_of_neighbours_within_a_sentence():
    random = np.random.default_rng(0)
    sentences = from_flat(random.normal(size=(sum(LENGTHS), 2)), LENGTHS, 5)
    size = len(sentences.frames)
    rows, values = random.integers(7, size=(size, 3)), random.normal(size=(size, 3))
    tokens = tagging.Tokens(sentences, rows, values, np.zeros(7, int), np.zeros(1), 0)
    crf = tagging.Crf(random_lattice(0)[0].chain, random.normal(size=(7, STATES)), random.normal(size=(2, 3, STATES)))
    owner, dense = np.repeat(range(4), LENGTHS), np.asarray(sentences.frames)
    wanted = [
        values[t] @ crf.sparse[rows[t]]
        + sum(dense[u] @ crf.dense[:, u - t + 1] for u in np.flatnonzero(owner == owner[t]) if abs(u - t) <= 1)
        for t in range(len(owner))
    ]
    np.testing.assert_allclose(jax.jit(tagging.lattice)(crf, tokens).scores.frames[: len(owner)], wanted, atol=1e-4)
    taken = jax.jit(lambda crf, tokens: tagging.lattice(crf, tokens.take(np.array([2, 0]))[0]))(crf, tokens)
    np.testing.assert_allclose(taken.scores.frames[:7], wanted[5:8] + wanted[:4], atol=1e-4)


def test_a_window_of_whole_sentences_has_their_exact_loss():
    lattice, sentences = random_lattice(1)
    chain = dataclasses.replace(lattice.chain, transitions=np.maximum(lattice.chain.transitions, -1))
    gap = windows.GAP
    slots = np.array([[gap, 0, 1, 2, 3, gap, 4, gap, 8, 9, 10, 11, 12, gap, gap, gap]])
    states = np.random.default_rng(0).integers(STATES, size=sum(LENGTHS))
    exact = 0
    for scores, first in ((sentences[0], 0), (sentences[1], 4), (sentences[3], 8)):
        paths, weights = enumerate_paths(chain, scores)
        exact += np.logaddexp.reduce(weights) - weights[(paths == states[first : first + len(scores)]).all(1)][0]
    scores, targets = np.concatenate(sentences)[slots], np.eye(STATES)[states][slots]
    free = jax.tree.map(np.zeros_like, chain)
    np.testing.assert_allclose(jax.jit(windows.target_loss)(chain, free, scores, slots, targets), exact, rtol=1e-5)
    np.testing.assert_allclose(jax.jit(windows.partial_loss)(chain, scores, slots, targets > 0), exact, rtol=1e-5)


def test_windows_visit_sentences_in_proportion_to_their_weights():
    sentences = from_flat(np.zeros((6000, 1)), [10] * 600)
    draw = jax.jit(lambda weights: windows.make_tape(sentences, weights).windows(np.arange(4000, dtype=np.uint32)))
    slots = np.asarray(draw(np.tile([1.0, 0, 3], 200)))
    visits = np.bincount(slots[slots != windows.GAP] // 10 % 3)
    np.testing.assert_allclose(visits / visits.sum(), [0.25, 0, 0.75], atol=0.01)
