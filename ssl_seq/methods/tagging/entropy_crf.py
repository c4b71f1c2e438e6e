"""`entropy_crf`: a CRF that is also made sure of the untagged sentences (Jiao et al. 2006)."""

from jax import Array

from ssl_seq.core.chain import Chain
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.tagging.base import TaggerState
from ssl_seq.methods.tagging.crf import CrfTagger
from ssl_seq.models.crf import Crf, lattice
from ssl_seq.training.tagging.task import Tagged, TaggingTask
from ssl_seq.training.tagging.windows import Stream, make_stream, window_lattice


@config
class EntropyCrf(CrfTagger):
    """From the supervised CRF, minimises its loss plus the entropy of the untagged sentences' paths."""

    reads_untagged = True

    entropy_weight: float = option(0.1, "The weight of the mean entropy, beside that of the mean loss on tags.")

    @property
    def start(self) -> Method | None:
        return self.narrowed(CrfTagger)

    def init(self, task: TaggingTask, start: TaggerState | None) -> TaggerState:
        assert start is not None
        return TaggerState(self.fit_crf(task, start.crf)) if task.has_untagged else start

    def streams(self, task: TaggingTask) -> list[Stream]:
        return [*super().streams(task), make_stream(task.pool.sentences, task.untagged_weights)]

    def window_loss(self, task: TaggingTask, chain: Chain, scores: Array, slots: Array) -> Array:
        half = len(slots) // 2
        entropy = window_lattice(chain, scores[half:], slots[half:]).entropy().sum()
        return super().window_loss(task, chain, scores[:half], slots[:half]) + self.entropy_weight * entropy

    def exact_loss(self, task: TaggingTask, tagged: Tagged, crf: Crf) -> Array:
        weights = task.untagged_weights
        entropy = (weights * lattice(crf, task.pool).entropy()).sum() * tagged.weights.sum() / (weights.sum() + 1e-9)
        return super().exact_loss(task, tagged, crf) + self.entropy_weight * entropy
