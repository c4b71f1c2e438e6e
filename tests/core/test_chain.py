import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

import ssl_seq
from ssl_seq.core import tiles
from ssl_seq.core.semirings import log_add
from tests.support import assert_trees_close, enumerate_paths, random_hmm

CHAINS = {
    "left_right": lambda: ssl_seq.left_right([3, 2, 1]),
    "skips": lambda: ssl_seq.left_right([3, 2, 3], skips=1, start_cost=np.inf, end_cost=0.5),
    "ergodic": lambda: ssl_seq.ergodic([2, 3, 3]),
}
log_partition = jax.jit(ssl_seq.log_partition, static_argnames="semiring")


def case(name, lengths=(1, 2, 5, 9, 3), seed=0):
    random = np.random.default_rng(seed)
    scores = [2 * random.normal(size=(length, 3)) for length in lengths]
    return random_hmm(seed, CHAINS[name]()).chain, scores, np.arange(len(lengths)) % 3


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize(("x64", "tolerance"), [(False, 2e-5), (True, 1e-11)])
def test_partition_marginals_and_viterbi_equal_enumeration(name, x64, tolerance):
    with jax.enable_x64(x64):
        chain, scores, classes = case(name)
        batch = ssl_seq.pack(scores)
        totals, best = log_partition(chain, batch), log_partition(chain, batch, semiring=ssl_seq.MAX)
        marginals = ssl_seq.unpack(batch.with_frames(jax.jit(ssl_seq.marginals)(chain, batch, classes=classes)))
        decoded = ssl_seq.unpack(batch.with_frames(jax.jit(ssl_seq.viterbi)(chain, batch, classes=classes)))
        totals, best = np.asarray(totals), np.asarray(best)
    assert totals.dtype == (np.float64 if x64 else np.float32)
    for n, own in enumerate(classes):
        for c in range(3):
            paths, weights = enumerate_paths(chain, c, scores[n])
            assert totals[n, c] == pytest.approx(logsumexp(weights), abs=tolerance)
            assert best[n, c] == pytest.approx(weights.max(), abs=tolerance)
            if c == own:
                expected = np.einsum("p,ptk->tk", softmax(weights), np.eye(3)[paths])
                np.testing.assert_allclose(marginals[n], expected, atol=tolerance)
                np.testing.assert_array_equal(decoded[n], paths[weights.argmax()])


@pytest.mark.parametrize("name", CHAINS)
def test_sampled_paths_follow_the_posterior(name):
    chain, (scores,), _ = case(name, lengths=[3])
    batch = ssl_seq.from_padded(np.tile(scores, (20_000, 1, 1)))
    drawn = jax.jit(ssl_seq.sample_paths)(jax.random.key(0), chain, batch).reshape(-1, 3)
    paths, weights = enumerate_paths(chain, 0, scores)
    frequencies = (np.asarray(drawn)[:, None] == paths).all(-1).mean(0)
    np.testing.assert_allclose(frequencies, softmax(weights), atol=0.012)
    assert not frequencies[weights < -1e20].any()


def test_viterbi_returns_one_valid_path_when_all_tie():
    chain = ssl_seq.Chain(jnp.zeros((1, 2)), jnp.array([[[ssl_seq.MASK, 0], [0, ssl_seq.MASK]]]), jnp.zeros((1, 2)))
    assert (np.diff(ssl_seq.viterbi(chain, ssl_seq.from_padded(np.zeros((1, 6, 2))))) != 0).all()


def plain_forward(chain, c, scores):
    start, moves, end = (np.asarray(x[c], float) for x in (chain.start, chain.transitions, chain.end))
    alpha = start + scores[0]
    for row in scores[1:]:
        alpha = np.logaddexp.reduce(alpha[:, None] + moves, 0) + row
    return logsumexp(alpha + end)


@pytest.mark.parametrize(
    "layout", [tiles.Layout(3, 12, 1, 4, 8), tiles.Layout(3, 6, 4, 2, 8), tiles.Layout(3, 8, 5, 1, 6)]
)
@given(st.lists(st.integers(0, 30), min_size=40, max_size=40), st.lists(st.integers(0, 2), min_size=40, max_size=40))
def test_any_lengths_and_groups_fit_the_tiles(layout, lengths, groups):
    lengths, groups = np.array(lengths), np.array(groups)
    frames = np.arange(1200.0)[:, None]
    batch = ssl_seq.Sequences(frames, np.cumsum(lengths) - lengths, lengths, 30, 100 * (lengths.sum() // 100 + 1))
    laid, tile, strip, lane = jax.device_get(jax.jit(tiles.lay_out, static_argnums=1)(batch, layout, groups))
    for n in np.flatnonzero(lengths):
        own = slice(tile[n] - laid.time[tile[n]] // layout.steps, tile[n] + 1)
        assert (laid.group[own, strip[n]] == groups[n]).all()
        seen = laid.frames.reshape(-1, layout.strips, layout.steps, layout.lanes)[own, strip[n], :, lane[n]].ravel()[
            : lengths[n]
        ]
        np.testing.assert_array_equal(seen, batch.starts[n] + np.arange(lengths[n]))


@pytest.fixture(params=["small", "large"])
def any_layout(request, monkeypatch):
    """The layouts of a small batch and of a large one, on the same data."""
    if request.param == "large":
        for name in "_SMALL_CPU_CELLS", "_CPU_CELLS", "_ACCELERATOR_CELLS":
            monkeypatch.setattr(tiles, name, 1000)


@pytest.mark.parametrize("name", ["skips", "ergodic"])
def test_large_ragged_batches_match_a_plain_recursion(name, any_layout):
    log_partition = jax.jit(lambda *arguments, **options: ssl_seq.log_partition(*arguments, **options))
    random = np.random.default_rng(1)
    chain, scores, _ = case(name, lengths=random.integers(1, 20, 900))
    classes, batch = random.choice(3, 900, p=[0.8, 0.19, 0.01]), ssl_seq.pack(scores)
    expected = [plain_forward(chain, c, x) for c, x in zip(classes, scores, strict=True)]
    np.testing.assert_allclose(log_partition(chain, batch)[np.arange(900), classes], expected, atol=1e-4)
    np.testing.assert_allclose(log_partition(chain, batch, classes=classes), expected, atol=1e-4)


@pytest.mark.parametrize("count", [30, 300])
def test_a_sequences_own_class_has_the_gradient_that_it_has_among_all(count, any_layout):
    random = np.random.default_rng(2)
    weights = ssl_seq.to_hcrf(random_hmm(0, CHAINS["skips"]()))
    batch = ssl_seq.pack(random.normal(size=(n, weights.linear.shape[-1])) for n in random.integers(1, 70, count))
    classes = random.choice(3, count, p=[0.7, 0.3, 0])
    own = jax.jit(jax.grad(lambda weights: ssl_seq.class_scores(weights, batch, classes).mean()))
    among = jax.jit(jax.grad(lambda weights: ssl_seq.class_scores(weights, batch)[np.arange(count), classes].mean()))
    assert_trees_close(own(weights), among(weights), 1e-3)


def test_padding_changes_nothing():
    chain, scores, _ = case("skips")
    padded = np.full((7, 12, 3), np.nan)
    for n, x in enumerate(scores):
        padded[n, : len(x)] = x
    lengths = np.array([*map(len, scores), 0, 0])

    def total(chain, batch):
        return ssl_seq.log_partition(chain, batch)[:5].sum()

    value_and_grad = jax.jit(jax.value_and_grad(total))
    expected, found = (
        value_and_grad(chain, ssl_seq.pack(scores)),
        value_and_grad(chain, ssl_seq.from_padded(padded, lengths)),
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), expected, found)


@pytest.mark.parametrize("name", CHAINS)
def test_a_far_outlier_loses_no_path(name):
    chain, (scores,), _ = case(name, lengths=[7])
    scores[2] = [-5000, -3000, 0]  # The chain cannot go back, and later frames need an early state.
    scores[4:] = [0, -4000, -4000]
    expected = [logsumexp(enumerate_paths(chain, c, scores)[1]) for c in range(3)]
    np.testing.assert_allclose(log_partition(chain, ssl_seq.pack([scores]))[0], expected, rtol=1e-6)


def test_a_hundred_thousand_frames_keep_their_precision():
    chain, (scores,), _ = case("ergodic", lengths=[100_000])
    found = log_partition(chain, ssl_seq.pack([scores - 12]))[0, 1]
    assert found == pytest.approx(plain_forward(chain, 1, scores - 12), rel=1e-5)


def test_one_long_sequence_does_not_multiply_the_work():
    batch = ssl_seq.pack([np.zeros(20)] * 1000 + [np.zeros(20_000)])
    laid = jax.eval_shape(lambda b: tiles.lay_out(b, tiles.plan(b, 40), None)[0], batch)
    assert laid.frames.size < (3 if jax.default_backend() == "cpu" else 20) * 40_000


def test_log_add_is_exact_to_float32_rounding():
    gaps = np.linspace(-60, 0, 100_001, dtype=np.float32)
    assert np.abs(log_add(gaps, np.float32(0)) - np.logaddexp(gaps.astype(float), 0)).max() < 2e-6
