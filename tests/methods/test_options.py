"""A method takes only the options that it reads."""

import dataclasses

import jax
import numpy as np
import pytest
from jax.interpreters.partial_eval import dce_jaxpr

import ssl_seq
from ssl_seq.tagging import TAGGERS, make_tagger
from tests.support import strokes
from tests.tagging_support import corpus, hide, task_for


def unread_options(method, task):
    """The float options on which the fitted model does not depend, from the traced program."""
    names = [field.name for field in dataclasses.fields(method) if isinstance(getattr(method, field.name), float)]

    def fit(*values):
        changed = dataclasses.replace(method, **dict(zip(names, values, strict=True)))
        return changed.scorer(ssl_seq.fit(changed, task))

    jaxpr = jax.make_jaxpr(fit)(*(getattr(method, name) for name in names)).jaxpr
    _, is_read = dce_jaxpr(jaxpr, [True] * len(jaxpr.outvars))
    return {name for name, read in zip(names, is_read, strict=True) if not read}


@pytest.mark.parametrize("name", sorted(set(ssl_seq.METHODS) - {"auto"}))
def test_a_classifier_reads_all_its_numbers(name):
    sequences, labels = strokes(0, 4)
    task = ssl_seq.make_task(ssl_seq.pack(sequences), np.arange(6), labels[:6], 3, jax.random.key(0))
    wanted = {"strategy": "select_prob", "unlabeled_weight": 0.5, "learning_rate": 0.1}
    options = {option: value for option, value in wanted.items() if hasattr(ssl_seq.METHODS[name], option)}
    assert unread_options(ssl_seq.make_method(name, states=2, **options), task) == set()


@pytest.mark.parametrize("name", sorted(set(TAGGERS) - {"auto"}))
def test_a_tagger_reads_all_its_numbers_but_those_of_the_other_solver(name):
    (sentences, tags), method = corpus(), make_tagger(name)
    task, _ = task_for(method, sentences, hide(tags))
    assert unread_options(method, task) == ({"l2", "tolerance"} if hasattr(method, "solver") else set())


@pytest.mark.parametrize(
    ("make", "name", "option"),
    [
        (ssl_seq.make_method, "hybrid", {"anchor_strength": 2.0}),
        (ssl_seq.make_method, "tradeoff", {"anchor_strength": 2.0}),
        (ssl_seq.make_method, "cotraining", {"strategy": "weight_one"}),
        (ssl_seq.make_method, "two_view_cotraining", {"threshold": 0.5}),
        (make_tagger, "local_crf", {"unlabeled_weight": 0.5}),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(make, name, option):
    with pytest.raises(ValueError, match=f"is not an option of {name}"):
        make(name, **option)
