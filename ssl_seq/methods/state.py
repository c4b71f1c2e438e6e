"""The state that every classifier's method carries."""

from typing import Any, NamedTuple

from ssl_seq.models.hcrf import Hcrf
from ssl_seq.models.hmm import Hmm
from ssl_seq.training.em import Prior


class State(NamedTuple):
    """A pair of models. `hcrf` always predicts: a method that trains none keeps the mapped HMM there."""

    hmm: Hmm
    hcrf: Hcrf
    prior: Prior | Any
    extra: Any = None  # Whatever else a method carries from round to round.
