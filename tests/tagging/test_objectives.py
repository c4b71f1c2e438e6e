"""The methods against independent truth."""

import collections

import jax
import numpy as np
import pycrfsuite
import pytest

from experiments.crfsuite_peer import attributes
from ssl_seq.tagging import fit, hmm_lattice, lattice, make_tagger
from ssl_seq.tagging.emissions import count_emissions
from ssl_seq.tagging.features.templates import parse_template
from ssl_seq.tagging.methods.hmm import sentence_weights
from tests.tagging_support import TEMPLATE, corpus, enumerate_paths, hide, task_for

TRAIN, TAGS = corpus()
NOISY = [[tag if (n + t) % 6 else "O" for t, tag in enumerate(tags)] for n, tags in enumerate(TAGS)]


def trained(name, sentences=TRAIN, tags=None, **options):
    method = make_tagger(name, **options)
    task, featurizer = task_for(method, sentences, tags or hide(NOISY))
    return fit(method, task), task, featurizer


def posteriors(crf, task):
    return np.asarray(jax.jit(_marginals)(crf, task.pool))


def _marginals(crf, tokens):
    return lattice(crf, tokens).marginals()


def test_lbfgs_reaches_the_objective_of_crfsuite(tmp_path):
    everything = {"feature.possible_states": True, "feature.possible_transitions": True}
    trainer = pycrfsuite.Trainer(params={"c2": 0.1, "delta": 1e-9, "epsilon": 1e-7, **everything}, verbose=False)
    for sentence, tags in zip(TRAIN, NOISY, strict=True):
        features = [list(token) for token in attributes([(word,) for word in sentence], parse_template(TEMPLATE, 1))]
        features[0].append("start")
        features[-1].append("end")
        trainer.append(features, tags)
    trainer.train(str(tmp_path / "model"))
    method = make_tagger("crf", solver="lbfgs", l2=0.1, tolerance=0.0)
    task, _ = task_for(method, TRAIN, NOISY, TEMPLATE)
    crf, history = fit(method, task)
    loss = jax.jit(lambda tagged: tagged.conditional_loss(lattice(crf, tagged.tokens)))(task.tagged)
    objective = loss + 0.1 * sum(np.square(x).sum() for x in jax.tree.leaves(crf))
    assert objective == pytest.approx(trainer.logparser.last_iteration["loss"], rel=1e-4)
    assert np.nanmax(history) == pytest.approx(-float(objective), rel=1e-4)


def test_hmm_is_add_one_counting_when_untagged_text_has_no_weight():
    state, task, featurizer = trained("hmm", smoothing=1.0, open_tags=False, unlabeled_weight=0.0)
    pairs = collections.Counter(
        pair for x, y in zip(TRAIN[:14], NOISY, strict=False) for pair in zip(x, y, strict=True)
    )
    words = [featurizer.name(row).split("=")[-1] for row in range(int(task.pool.word_count))]
    counts = np.array([[pairs[word, tag] + 1 for tag in ("B-NP", "I-NP", "O")] for word in words])
    np.testing.assert_allclose(np.exp(state.hmm.emissions[: len(words)]), counts / counts.sum(0), rtol=1e-4)
    firsts = np.array([sum(tags[0] == tag for tags in NOISY[:14]) + 1 for tag in ("B-NP", "I-NP", "O")])
    np.testing.assert_allclose(np.exp(state.hmm.start), firsts / firsts.sum(), rtol=1e-4)


def test_em_raises_the_likelihood_of_the_untagged_sentences():
    def likelihood(weight):
        state, task, _ = trained("hmm", unlabeled_weight=weight)
        chain, scores = hmm_lattice(state.hmm, task.pool)
        sentences = np.split(np.asarray(scores.frames), np.cumsum(list(map(len, TRAIN))))[14:30]
        return sum(np.logaddexp.reduce(enumerate_paths(chain, frames)[1]) for frames in sentences)

    assert likelihood(0.0) < likelihood(0.1) < likelihood(1.0)


def test_the_objective_of_hmm_is_the_likelihood_by_enumeration_plus_the_prior_and_rises():
    start, task, _ = trained("hmm", unlabeled_weight=0.1, rounds=0)
    objective = np.asarray(trained("hmm", unlabeled_weight=0.1)[0].objective)
    chain, scores = hmm_lattice(start.hmm, task.pool)
    ends, expected = np.cumsum(list(map(len, TRAIN))), sum(map(np.vdot, start.prior, start.hmm))
    for number, (frames, states) in enumerate(
        zip(*(np.split(x, ends)[:-1] for x in (scores.frames, task.states)), strict=True)
    ):
        paths, weights = enumerate_paths(chain, frames)
        expected += (
            weights[(paths == np.asarray(states)).all(1)][0] if number < 14 else 0.1 * np.logaddexp.reduce(weights)
        )
    assert objective[0] == pytest.approx(expected, rel=1e-4)
    assert np.diff(objective).min() > -1e-3 and objective[-1] > objective[0]


def test_untagged_sentences_together_count_no_more_than_the_cap():
    task = trained("hmm")[1]
    assert sentence_weights(make_tagger("hmm", unlabeled_weight=1.0), task).sum() == pytest.approx(14 * 1.2)
    assert sentence_weights(make_tagger("hmm", unlabeled_weight=0.1), task).sum() == pytest.approx(14 + 16 * 0.1)


def test_hybrid_meets_hmm_and_local_crf_at_its_two_ends():
    options = {"smoothing": 0.5, "unlabeled_weight": 0.02}
    task = trained("hmm")[1]
    hmm = posteriors(trained("hmm", **options)[0].crf, task)
    local = posteriors(trained("local_crf", tolerance=0.0, smoothing=0.5)[0].crf, task)
    loose, tight = (
        posteriors(trained("hybrid", coupling=x, tolerance=0.0, **options)[0].crf, task) for x in (1e-9, 1e3)
    )
    assert np.abs(hmm - local).max() > 0.05
    np.testing.assert_allclose(tight, hmm, atol=0.005)
    np.testing.assert_allclose(loose, local, atol=0.005)


def test_the_quadratic_penalty_agrees_with_the_softmax_form():
    forms = [trained("local_crf", smoothing=0.5, tolerance=0.0, constraints=form) for form in ("softmax", "penalty")]
    softmax, penalty = (posteriors(state.crf, task) for state, task, _ in forms)
    np.testing.assert_allclose(penalty, softmax, atol=0.01)


def test_entropy_crf_is_surer_of_untagged_text():
    def doubt(weight):
        state, task, _ = trained("entropy_crf", entropy_weight=weight)
        return (1 - posteriors(state.crf, task).max(1))[sum(map(len, TRAIN[:14])) : sum(map(len, TRAIN))].mean()

    assert doubt(1.0) < 0.7 * doubt(0.0)


def test_held_out_emissions_equal_counting_again_without_the_token():
    pool = task_for(make_tagger("crf"), TRAIN, TAGS, TEMPLATE)[0].pool
    beliefs = np.random.default_rng(0).dirichlet(np.ones(3), len(pool.sparse)).astype(np.float32)
    rows, trust, prior = np.asarray(pool.sparse), np.arange(5.0), (beliefs.sum(0) + 0.1) / (beliefs.sum() + 0.3)
    scores = jax.jit(lambda x, trust: count_emissions(x, beliefs).held_out_scores(x, trust, beliefs))(pool, trust)
    others = [beliefs[(rows[:, slot] == rows[7, slot]) & (np.arange(len(rows)) != 7)].sum(0) for slot in range(4)]
    np.testing.assert_allclose(scores[7], trust[:4] @ np.log1p(others / prior), rtol=1e-3)
