"""The taggers, by name."""

from typing import Any

from ssl_seq.methods.making import make_methods
from ssl_seq.methods.tagging.auto import AutoTagger
from ssl_seq.methods.tagging.base import TaggingMethod
from ssl_seq.methods.tagging.cascade import CascadeTagger
from ssl_seq.methods.tagging.crf import CrfTagger
from ssl_seq.methods.tagging.entropy_crf import EntropyCrf
from ssl_seq.methods.tagging.hmm import HmmTagger
from ssl_seq.methods.tagging.hybrid import HybridTagger
from ssl_seq.methods.tagging.iha import IhaTagger
from ssl_seq.methods.tagging.local_crf import LocalCrf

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
