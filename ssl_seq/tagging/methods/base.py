"""What taggers add to the contract of a method."""

import dataclasses
from typing import Any, ClassVar

import numpy as np

from ssl_seq.features.preparation import Prepared
from ssl_seq.tagging.crf import Crf
from ssl_seq.tagging.features.featurizer import Needs, fit_featurizer
from ssl_seq.tagging.scheme import Scheme, find_scheme
from ssl_seq.tagging.tags import Tags
from ssl_seq.tagging.text import Text
from ssl_seq.training import Method, config


@dataclasses.dataclass(frozen=True)
class TextPreparation:
    """How a method reads a text, and how it lays the tags on a chain."""

    needs: Needs = Needs(features=True)
    splits_spans: bool = False  # Whether B/I/O tags become BIOES states.
    # Whether, unless spans are split, each token gets its likeliest tag.
    decodes_marginals: bool = False

    def __call__(
        self, text: Text, tags: Tags, template: str | None, seed: int, is_tagged: np.ndarray | None = None
    ) -> Prepared:
        """The featurizer, the text's features, and the scheme of its tags."""
        featurizer, pool = fit_featurizer(text, self.needs, template, is_tagged, seed)
        return Prepared(featurizer, pool, self.scheme(tags, text))

    def scheme(self, tags: Tags, text: Text) -> Scheme:
        return find_scheme(tags.names, tags.ids, text.times, self.splits_spans)


@config
class TaggingMethod(Method):
    """Its task is a `TaggingTask`. Its state has a field `crf`, which predicts."""

    reports: ClassVar[tuple[str, ...]] = ("crf",)
    preparation: ClassVar[TextPreparation] = TextPreparation()
    reads_untagged: ClassVar[bool] = True

    @property
    def needs(self) -> Needs:
        return self.preparation.needs

    def scheme(self, tags: Tags, text: Text) -> Scheme:
        return self.preparation.scheme(tags, text)

    def models(self, state: Any) -> dict[str, Crf]:
        return {name: getattr(state, name) for name in self.reports}
