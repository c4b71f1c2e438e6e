"""`auto`'s HMMs against plain numpy, enumeration and the model that made the data."""

import jax
import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

import ssl_seq
from ssl_seq.auto.mixtures import fit_mixture
from ssl_seq.auto.recipe import RECIPE
from tests.support import enumerate_paths

KEY = jax.random.key(0)
fit = jax.jit(fit_mixture, static_argnums=(3, 4))


def plain_m_step(frames, labels, weights, occupancy):
    """With one chain a class."""
    means, scatters, totals = [], [], []
    for c in range(2):
        x, shares = frames[labels == c], (weights[:, None, None] * occupancy)[labels == c]
        counts, sums = shares.sum((0, 1))[:, None], np.einsum("ntk,ntd->kd", shares, x)
        shared = (sums + RECIPE.class_mean_frames * sums.sum(0) / counts.sum()) / (counts + RECIPE.class_mean_frames)
        means.append((sums + RECIPE.mean_frames * shared) / (counts + RECIPE.mean_frames))
        gaps = x[:, :, None] - means[-1]
        scatters.append(np.einsum("ntk,ntkd,ntke->de", shares, gaps, gaps))
        totals.append(counts.sum())
    prior, pooled = 2 * RECIPE.covariance_frames, sum(scatters) / sum(totals)
    covariances = [(x + prior * pooled) / (n + prior) for x, n in zip(scatters, totals, strict=True)]
    return np.array(means), np.array(covariances) + RECIPE.variance_floor * np.eye(2)


def emissions(means, covariance, frames):
    return np.stack([multivariate_normal(mean, covariance).logpdf(frames) for mean in means], -1)


def test_the_flat_start_and_a_step_of_em_equal_plain_numpy_with_enumeration():
    random, chain = np.random.default_rng(0), ssl_seq.left_right([2])
    labels, weights = np.arange(10) % 2, random.random(10)
    frames = random.normal(size=(10, 4, 2)) + np.arange(4)[:, None] * (labels[:, None, None] - 0.5)
    occupancy = np.tile(np.eye(2)[[0, 0, 1, 1]], (10, 1, 1))
    for steps in range(2):
        means, covariances = plain_m_step(frames, labels, weights, occupancy)
        hmm = fit(frames, labels, weights, 2, 1, chain, steps, KEY)
        np.testing.assert_allclose(hmm.means, means, atol=1e-4)
        np.testing.assert_allclose(hmm.covariances[:, 0], covariances, atol=1e-4)
        for n, c in enumerate(labels):
            paths, scores = enumerate_paths(chain, 0, emissions(means[c], covariances[c], frames[n]))
            occupancy[n] = np.tensordot(softmax(scores), np.eye(2)[paths], 1)


def test_two_styles_of_a_class_get_a_chain_each_and_score_as_their_mixture():
    random, chain = np.random.default_rng(0), ssl_seq.left_right([2])
    styles = 4.0 * np.array([[[1, 0], [0, 1]], [[-1, 0], [0, -1]]])
    frames = np.repeat(styles[(np.arange(400) % 4 == 0) * 1], 2, axis=1) + random.normal(size=(400, 4, 2))
    hmm = jax.device_get(fit(frames, np.zeros(400, int), np.ones(400), 1, 2, chain, 1, KEY))
    means, shares = hmm.means.reshape(2, 2, 2), np.exp(hmm.chain.start).reshape(2, 2).sum(1)
    order = np.argsort(-shares)
    np.testing.assert_allclose(shares[order], [0.75, 0.25], atol=1e-5)
    np.testing.assert_allclose(means[order], styles, atol=0.2)
    np.testing.assert_allclose(hmm.covariances[0, 0], (1 + RECIPE.variance_floor) * np.eye(2), atol=0.1)
    each = [logsumexp(enumerate_paths(chain, 0, emissions(x, hmm.covariances[0, 0], frames[0] / 9))[1]) for x in means]
    found = jax.jit(ssl_seq.class_scores)(ssl_seq.to_hcrf(hmm), ssl_seq.pack([frames[0] / 9]))
    assert found[0, 0] == pytest.approx(logsumexp(each, b=shares), abs=1e-3)
