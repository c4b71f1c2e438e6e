"""What the methods of the classifier have in common."""

import numbers

from ssl_seq.features.frames import FEATURE_KINDS
from ssl_seq.methods.base import Method, config, option
from ssl_seq.methods.preparation import Preparation
from ssl_seq.methods.state import State
from ssl_seq.models.hmm import to_hcrf
from ssl_seq.models.scorer import Scorer

MAX_STATES = 256


@config
class ClassifierMethod(Method):
    features: str = option("none", "What the frames are turned into first.", FEATURE_KINDS)

    @property
    def preparation(self) -> Preparation:
        return Preparation(self.features)

    def cells_per_frame(self, class_count: int) -> int:
        """Roughly how many numbers a frame costs, for planning memory."""
        raise NotImplementedError

    def parameter_count(self, class_count: int, channels: int) -> int:
        """Roughly how many numbers the model has."""
        return self.cells_per_frame(class_count) * 100

    def models(self, state: State) -> dict[str, Scorer]:
        return {name: Scorer.of(to_hcrf(state.hmm) if name == "hmm" else state.hcrf) for name in self.reports}


def check_states(states: object) -> None:
    counts = states if isinstance(states, tuple) else (states,)
    if not counts or not all(isinstance(n, numbers.Integral) and 1 <= int(n) <= MAX_STATES for n in counts):
        raise ValueError(f"states must be whole numbers from 1 to {MAX_STATES}, not {states!r}.")


def states_by_class(states: int | tuple[int, ...], class_count: int) -> tuple[int, ...]:
    if isinstance(states, tuple) and len(states) != class_count:
        raise ValueError(f"states has {len(states)} counts, but there are {class_count} classes.")
    return states if isinstance(states, tuple) else (states,) * class_count
