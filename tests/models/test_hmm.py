import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from hmmlearn.hmm import GaussianHMM
from jax.test_util import check_grads
from scipy.special import softmax

import ssl_seq
from ssl_seq.core.gaussians import COVARIANCE_KINDS
from ssl_seq.core.linalg import factorize
from ssl_seq.models.hmm import displace
from tests.support import assert_trees_close, full_covariances, random_hmm, strokes

pytestmark = pytest.mark.usefixtures("float64")
PEER_KINDS = {"full": "full", "diagonal": "diag", "isotropic": "spherical"}


def peer(hmm, c, kind):
    states = hmm.means.shape[1]
    model = GaussianHMM(states, PEER_KINDS[kind], n_iter=1, init_params="", covars_prior=0, covars_weight=0)
    model.n_features, model.means_ = hmm.means.shape[-1], np.array(hmm.means[c])
    model.startprob_, model.transmat_ = np.exp(hmm.chain.start[c]), np.exp(hmm.chain.transitions[c])
    model.covars_ = np.array(hmm.covariances[c])
    return model


@pytest.mark.parametrize("kind", COVARIANCE_KINDS)
def test_mapped_hcrf_has_the_likelihoods_and_posteriors_of_hmmlearn(kind):
    hmm, (sequences, _) = random_hmm(0, ssl_seq.left_right([4, 4, 4], end_cost=0), kind=kind), strokes(0, 3)
    joint = np.array([[peer(hmm, c, kind).score(x) for c in range(3)] for x in sequences]) + hmm.log_class_prior
    weights, batch = ssl_seq.to_hcrf(hmm), ssl_seq.pack(sequences)
    scores = jax.jit(ssl_seq.class_scores)(weights, batch)
    np.testing.assert_allclose(scores, joint, atol=1e-9)
    np.testing.assert_allclose(jax.nn.softmax(scores), softmax(joint, 1), atol=1e-9)
    states = jax.jit(ssl_seq.align)(weights, batch, jnp.ones(9, int))
    np.testing.assert_array_equal(states[: len(sequences[0])], peer(hmm, 1, kind).predict(sequences[0]))


@pytest.mark.parametrize(
    ("kind", "chain"),
    [("full", "left_right"), ("full", "ergodic"), ("diagonal", "ergodic"), ("isotropic", "left_right")],
)
def test_an_em_step_equals_hmmlearn(kind, chain):
    chain = ssl_seq.ergodic([3] * 3) if chain == "ergodic" else ssl_seq.left_right([3] * 3, end_cost=0)
    hmm, (sequences, labels) = random_hmm(1, chain, kind=kind), strokes(1)
    no_counts = ssl_seq.Chain(chain.start - 100, chain.transitions - 100, chain.end, chain.reach)
    flat = ssl_seq.Prior(no_counts, 0, hmm.means, 0, jnp.zeros(()), 0, 0)
    new = jax.jit(ssl_seq.em_step)(hmm, ssl_seq.pack(sequences), ssl_seq.Assignment(jnp.ones(60), labels), flat)
    for c in range(3):
        expected = peer(hmm, c, kind).fit(np.concatenate(sequences[c::3]), [len(x) for x in sequences[c::3]])
        covariances = expected._covars_ if kind == "full" else expected._covars_.reshape(3, -1, 1) * np.eye(2)
        np.testing.assert_allclose(np.exp(new.chain.start[c]), expected.startprob_, atol=1e-8)
        np.testing.assert_allclose(np.exp(new.chain.transitions[c]), expected.transmat_, atol=1e-8)
        np.testing.assert_allclose(new.means[c], expected.means_, atol=1e-4)
        np.testing.assert_allclose(full_covariances(new)[c], covariances, atol=1e-4)


@pytest.mark.parametrize("kind", COVARIANCE_KINDS)
def test_an_em_step_with_tied_covariances_equals_hmmlearn(kind):
    chain, (sequences, labels) = ssl_seq.ergodic([3] * 3), strokes(1)
    hmm = random_hmm(1, chain, kind=kind)
    hmm = hmm._replace(covariances=hmm.covariances[:, :1])
    no_counts = ssl_seq.Chain(chain.start - 100, chain.transitions - 100, chain.end)
    flat = ssl_seq.Prior(no_counts, 0, hmm.means, 0, jnp.zeros(()), 0, 0)
    new = jax.jit(ssl_seq.em_step)(hmm, ssl_seq.pack(sequences), ssl_seq.Assignment(jnp.ones(60), labels), flat)
    tied = np.asarray(hmm.covariances[0, 0])
    expected = GaussianHMM(3, "tied", n_iter=1, init_params="", covars_prior=0, covars_weight=0)
    expected.n_features, expected.means_ = 2, np.array(hmm.means[0])
    expected.covars_ = tied if kind == "full" else tied * np.eye(2)
    expected.startprob_, expected.transmat_ = np.exp(hmm.chain.start[0]), np.exp(hmm.chain.transitions[0])
    full = expected.fit(np.concatenate(sequences[::3]), [len(x) for x in sequences[::3]])._covars_
    wanted = {"full": full, "diagonal": np.diag(full), "isotropic": np.diag(full).mean()}[kind]
    np.testing.assert_allclose(new.covariances[0, 0], wanted, atol=1e-4)
    np.testing.assert_allclose(new.means[0], expected.means_, atol=1e-4)


@pytest.mark.parametrize("kind", ["full", "diagonal"])
def test_gradients_match_finite_differences(kind):
    hmm, (sequences, labels) = random_hmm(2, ssl_seq.left_right([3, 2, 3], skips=1), kind=kind), strokes(2, 2)
    labeled = ssl_seq.Labeled(ssl_seq.pack(sequences), jnp.asarray(labels), jnp.linspace(0.5, 2, 6))

    def through_the_map(offset):
        return ssl_seq.conditional_loss(ssl_seq.to_hcrf(displace(hmm, offset)), labeled, 2.0, 1.0)

    anchor = ssl_seq.to_hcrf(hmm)
    anchored = ssl_seq.anchored(lambda weights, _: ssl_seq.conditional_loss(weights, labeled), anchor, 0.7)
    for loss, like in (through_the_map, hmm), (lambda offset: anchored(offset, None), anchor):
        offset = optax.tree.scale(0.1, optax.tree.random_like(jax.random.key(0), like))
        check_grads(jax.jit(loss), (offset,), order=1, modes=["rev"], eps=1e-6, atol=1e-5, rtol=1e-5)


def test_factorize_equals_numpy():
    matrices = np.asarray(random_hmm(3, ssl_seq.ergodic([2, 2]), channels=7).covariances)
    expected = np.linalg.inv(matrices), np.linalg.slogdet(matrices)[1], np.linalg.cholesky(matrices)
    assert_trees_close(tuple(factorize(jnp.asarray(matrices))), expected, 1e-10)


@pytest.mark.parametrize("kind", COVARIANCE_KINDS)
def test_samples_have_the_moments_and_moves_of_the_model(kind):
    hmm, draws = random_hmm(4, ssl_seq.ergodic([2, 2]), kind=kind), 4000
    sample = jax.jit(ssl_seq.sample, static_argnums=4)
    batch, paths = jax.device_get(sample(jax.random.key(0), hmm, jnp.ones(draws, int), jnp.full(draws, 10), 10))
    for state in range(2):
        frames = batch.frames[paths.ravel() == state]
        np.testing.assert_allclose(frames.mean(0), hmm.means[1, state], atol=0.08)
        np.testing.assert_allclose(np.cov(frames.T), full_covariances(hmm)[1, state], atol=0.15)
        stays = (paths[:, 1:][paths[:, :-1] == state] == state).mean()
        assert stays == pytest.approx(np.exp(hmm.chain.transitions[1, state, state]), abs=0.03)
