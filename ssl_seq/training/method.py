"""What every method is: a frozen record of options, with `init` and `step` over a named tuple."""

from typing import Any, ClassVar, NamedTuple

from jax import Array

from ssl_seq.features.preparation import Preparation
from ssl_seq.models import Scorer
from ssl_seq.training.options import config, options_of

_USUAL_STATES = 8


class Size(NamedTuple):
    """Rough counts of numbers, for planning memory."""

    cells_per_frame: int
    parameters: int


@config
class Method:
    """The contract. Its defaults suit a classifier of the frames as given.

    A method inherits nothing from another. It may name one as its `start`, and is then handed that
    one's final state. Sweeps run a start only once for all the methods that share it.

    A state's field `objective`, if it has one, says what the method maximises: `step` sets one
    value, and a method that does all its work in `init` sets one for each step of its solver.
    """

    starts_from: ClassVar["type[Method] | None"] = None
    # The state's fields that are models. The last predicts.
    reports: ClassVar[tuple[str, ...]] = ("hcrf",)
    is_calibrated: ClassVar[bool] = False  # Whether its scores per frame are logits already.

    @property
    def start(self) -> "Method | None":
        """By default the method of the class `starts_from`, all of whose options this one must have."""
        return None if self.starts_from is None else self.starts_from(**options_of(self, self.starts_from))

    @property
    def step_count(self) -> int:
        return 0

    def init(self, task: Any, start: Any) -> Any:
        """The state before the first step, given the final state of `self.start`."""
        return start

    def step(self, task: Any, state: Any) -> Any:
        """The state after one more round. `task.key` is new in each."""
        return state

    def has_settled(self, state: Any) -> Array | bool:
        """Whether further rounds may be left out."""
        return False

    def models(self, state: Any) -> dict[str, Any]:
        """Each of `reports`, in the form in which it is scored."""
        return {name: Scorer.of(getattr(state, name)) for name in self.reports}

    def scorer(self, state: Any) -> Any:
        """The model that predicts."""
        return self.models(state)[self.reports[-1]]

    @property
    def preparation(self) -> Any:
        """The work that needs no labels. Methods with equal preparations share it."""
        return Preparation() if self.start is None else self.start.preparation

    @property
    def can_stream(self) -> bool:
        """Whether it reads unlabeled sequences only through `refit_hmm`, and so can take them in blocks."""
        return False

    def size(self, class_count: int, channels: int) -> Size:
        if self.start is not None:
            return self.start.size(class_count, channels)
        return Size(class_count * _USUAL_STATES, class_count * _USUAL_STATES * channels)
