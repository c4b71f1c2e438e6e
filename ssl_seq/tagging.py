"""The functional API for tagging: pure functions and pytrees. The estimator is `ssl_seq.estimators.SequenceTagger`."""

from ssl_seq.core.n_best import n_best
from ssl_seq.features.tokens.featurizer import Featurizer, Needs, fit_featurizer
from ssl_seq.features.tokens.scheme import Scheme
from ssl_seq.features.tokens.tags import Tags, as_tags
from ssl_seq.features.tokens.text import Text, as_text
from ssl_seq.methods.driver import fit
from ssl_seq.methods.tagging.base import TaggerState, TaggingMethod
from ssl_seq.methods.tagging.registry import TAGGERS, make_tagger
from ssl_seq.metrics.spans import find_spans, span_f1, token_accuracy
from ssl_seq.models.crf import Crf, Lattice, Tokens, lattice
from ssl_seq.models.decoding import Decoder
from ssl_seq.models.tag_hmm import TagHmm, hmm_lattice, to_crf
from ssl_seq.sweeps.tagging import TaggedTexts, draw_sentences, sweep_tagging
from ssl_seq.training.tagging.task import TaggingTask, make_task

__all__ = [
    "TAGGERS",
    "Crf",
    "Decoder",
    "Featurizer",
    "Lattice",
    "Needs",
    "Scheme",
    "TagHmm",
    "TaggedTexts",
    "TaggerState",
    "TaggingMethod",
    "TaggingTask",
    "Tags",
    "Text",
    "Tokens",
    "as_tags",
    "as_text",
    "draw_sentences",
    "find_spans",
    "fit",
    "fit_featurizer",
    "hmm_lattice",
    "lattice",
    "make_tagger",
    "make_task",
    "n_best",
    "span_f1",
    "sweep_tagging",
    "to_crf",
    "token_accuracy",
]
