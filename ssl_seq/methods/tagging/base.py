"""What taggers add to the contract of a method."""

from typing import Any, ClassVar, NamedTuple

import jax

from ssl_seq.features.tokens.featurizer import Needs
from ssl_seq.features.tokens.scheme import Scheme, find_scheme
from ssl_seq.features.tokens.tags import Tags
from ssl_seq.features.tokens.text import Text
from ssl_seq.methods.base import Method, config
from ssl_seq.models.crf import Crf
from ssl_seq.models.decoding import Decoder


class TaggerState(NamedTuple):
    """`crf` always predicts: a method that trains none keeps its HMM there, mapped."""

    crf: Crf
    hmm: Crf | None = None  # The generative half of a pair, mapped.
    extra: Any = None  # Whatever else a method carries from round to round.


@config
class TaggingMethod(Method):
    """Its task is a `TaggingTask`, and its state a `TaggerState`."""

    needs: ClassVar[Needs] = Needs(features=True)
    reads_untagged: ClassVar[bool] = True
    splits_spans: ClassVar[bool] = False  # Whether B/I/O tags become BIOES states.
    decodes_marginals: ClassVar[bool] = False  # Whether, unless spans are split, each token gets its likeliest tag.

    @classmethod
    def scheme(cls, tags: Tags, text: Text) -> Scheme:
        return find_scheme(tags.names, tags.ids, text.times, cls.splits_spans)

    @classmethod
    def decoder(cls, scheme: Scheme) -> Decoder:
        by_token = cls.decodes_marginals and not scheme.split
        return Decoder(scheme.rules, jax.device_put(scheme.state_tags), by_token, scheme.has_spans)
