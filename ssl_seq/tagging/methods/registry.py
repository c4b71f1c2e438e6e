"""The taggers, by name."""

from typing import Any

from ssl_seq.tagging.methods.auto import AutoTagger
from ssl_seq.tagging.methods.base import TaggingMethod
from ssl_seq.tagging.methods.cascade import CascadeTagger
from ssl_seq.tagging.methods.crf import CrfTagger
from ssl_seq.tagging.methods.entropy_crf import EntropyCrf
from ssl_seq.tagging.methods.hmm import HmmTagger
from ssl_seq.tagging.methods.hybrid import HybridTagger
from ssl_seq.tagging.methods.iha import IhaTagger
from ssl_seq.tagging.methods.local_crf import LocalCrf
from ssl_seq.training import make_methods

TAGGERS: dict[str, type[TaggingMethod]] = {
    "auto": AutoTagger,
    "hmm": HmmTagger,
    "local_crf": LocalCrf,
    "hybrid": HybridTagger,
    "crf": CrfTagger,
    "entropy_crf": EntropyCrf,
    "iha": IhaTagger,
    "cascade": CascadeTagger,
}


def make_tagger(name: str, **options: Any) -> TaggingMethod:
    """The tagging method of that name."""
    return make_methods([name], options, TAGGERS)[name]
