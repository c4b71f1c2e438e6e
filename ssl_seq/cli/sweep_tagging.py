"""The part of `ssl-seq sweep` that is for taggers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from absl import flags

from ssl_seq.cli.options import define_method_flags, method_options
from ssl_seq.cli.sentences import conll_options, define_column_flags, template_text
from ssl_seq.cli.sweeping import Plan, fingerprint
from ssl_seq.datasets import cantonese
from ssl_seq.datasets.tagged import tagged_texts
from ssl_seq.io.conll import is_conll, read_conll
from ssl_seq.methods.registry import METHODS
from ssl_seq.tagging.methods.registry import TAGGERS
from ssl_seq.tagging.sweep import draw_sentences
from ssl_seq.training import Method, make_methods, option_names

_OWN = ("sentences", "pool_sentences", "template", "columns", "tag_column")
_CLASSIFIERS = ("labels_per_class", "pool_per_class")


def define_tagging_flags(values: flags.FlagValues) -> None:
    to: dict = {"flag_values": values}
    flags.DEFINE_string("sentences", "50", "Tagging: the tagged sentences that each run sees, or `all`.", **to)
    flags.DEFINE_string("pool_sentences", "4000", "Tagging: use a random so many training sentences, or `all`.", **to)
    flags.DEFINE_string("template", None, "Tagging: a CRF++ template file. By default, built-in features.", **to)
    define_column_flags(values)
    define_method_flags(values, TAGGERS.values())


def _option_names(registry: Mapping[str, type[Method]]) -> set[str]:
    return {name for kind in registry.values() for name in option_names(kind)}


def is_tagging(values: flags.FlagValues) -> bool:
    """Whether the data are sentences. A flag that is meant for the other kind of data is an error."""
    tagging = values.dataset == cantonese.NAME or (values.train is not None and is_conll(values.train, values.format))
    foreign = _CLASSIFIERS if tagging else (*_OWN, *(_option_names(TAGGERS) - _option_names(METHODS)))
    if stray := [name for name in foreign if values[name].present]:
        advice = (
            "count tagged sentences with --sentences" if tagging else "name CoNLL files .conll or pass --format conll"
        )
        raise ValueError(f"--{stray[0]} does not apply to this data; {advice}")
    return tagging


def tagging_plan(values: flags.FlagValues, sentences: int | None, pool_sentences: int | None) -> Plan:
    methods = make_methods(values.methods, method_options(values, [*TAGGERS.values(), *METHODS.values()]), TAGGERS)
    if values.train is None:
        name, files = cantonese.NAME, cantonese.load_cantonese()
    else:
        options = conll_options(values)
        name, files = Path(values.train).name, (read_conll(values.train, options), read_conll(values.test, options))
    texts = tagged_texts(*files, template_text(values), pool_sentences, conll_options(values).marks)
    subsets = draw_sentences(texts, sentences, values.runs, values.seed)
    title = f"{name}, {subsets.shape[1]} of {len(texts.pool.lengths)} sentences tagged, {values.runs} runs"
    inputs = files[0].lines, files[1].lines, title, values.columns, values.tag_column, texts.template
    digest = fingerprint(np.frombuffer(repr(inputs).encode(), np.uint8))
    return Plan(title, methods, texts, subsets, values.seed, digest)
