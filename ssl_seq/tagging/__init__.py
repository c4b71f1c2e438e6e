"""Everything about tokens, as pure functions and pytrees.

The estimator is `ssl_seq.estimators.SequenceTagger`.
"""

from ssl_seq.core.n_best import n_best
from ssl_seq.tagging.crf import Crf, Lattice, Tokens, lattice
from ssl_seq.tagging.decoding import Decoder
from ssl_seq.tagging.features.featurizer import Featurizer, Needs, fit_featurizer
from ssl_seq.tagging.hmm import TagHmm, hmm_lattice, to_crf
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.registry import TAGGERS, make_tagger
from ssl_seq.tagging.scheme import Scheme
from ssl_seq.tagging.sweep import TaggedTexts, draw_sentences, sweep_tagging
from ssl_seq.tagging.tags import Tags, as_tags
from ssl_seq.tagging.task import TaggingTask, make_task
from ssl_seq.tagging.text import Text, as_text
from ssl_seq.training import fit

__all__ = [
    "TAGGERS", "Crf", "Decoder", "Featurizer", "Lattice", "Needs", "Scheme", "TagHmm",
    "TaggedTexts", "TaggingMethod", "TaggingTask", "Tags", "Text", "Tokens", "as_tags", "as_text",
    "draw_sentences", "fit", "fit_featurizer", "hmm_lattice", "lattice", "make_tagger", "make_task",
    "n_best", "sweep_tagging", "to_crf",
]  # fmt: skip
