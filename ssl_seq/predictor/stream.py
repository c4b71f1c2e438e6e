"""Class probabilities for a sequence that is still arriving."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from ssl_seq.core import matmul, propagate
from ssl_seq.io import ReadOptions, as_corpus
from ssl_seq.models import Scorer, emitter
from ssl_seq.predictor.classifier import Classifier, softmax
from ssl_seq.runtime.programs import jit

_ONE_FRAME = ReadOptions(time_axis=1)  # However many channels it has.


@jit
def _advance(scorer: Scorer, predicted: list[Array], frame: Array) -> tuple[list[Array], Array, Array]:
    """Each expert's prediction [C, K, 1] for the next frame; and [C] the scores gained so far, and by ending here."""
    following, gained, ending = [], jnp.zeros(()), jnp.zeros(())
    for (weights, share, projection), before in zip(scorer.experts, predicted, strict=True):
        seen = frame if projection is None else matmul(frame, projection)
        alpha = before + emitter(weights)(seen[:, None])
        total = jax.nn.logsumexp(alpha, 1, keepdims=True)
        following.append(propagate(weights.chain, alpha - total))
        gained += share * total[:, 0, 0]
        ending += share * jax.nn.logsumexp((alpha - total)[..., 0] + weights.chain.end, 1)
    return following, gained, ending


class Stream:
    """Follows one sequence. A frame costs the same however many came before it."""

    def __init__(self, model: Classifier) -> None:
        if model.features.views or not isinstance(model.scorer, Scorer):
            raise ValueError(
                f"The method {model.method!r} describes whole sequences, so it cannot follow one frame by frame. "
                "Fit one that uses the frames as given, such as 'iha'."
            )
        self._model, self._count = model, 0
        self._predicted = [expert.weights.chain.start[..., None] for expert in model.scorer.experts]
        self._scores = sum(np.asarray(x.share * x.weights.bias, np.float64) for x in model.scorer.experts)
        self._ending = np.zeros(len(model.classes))
        self._last = model.standardizer.center

    def update(self, frame: Any) -> np.ndarray:
        """Takes the next frame [D]; returns [C] probabilities, given that more may follow. NaN holds the last value."""
        values = np.asarray(frame, float).reshape(1, -1)
        values = self._model.matched(as_corpus([values], _ONE_FRAME)).frames[0]
        self._last = np.where(np.isnan(values), self._last, values)
        standard = self._model.standardizer(self._last[None], self._predicted[0].dtype)[0]
        self._predicted, gained, ending = _advance(self._model.scorer, self._predicted, standard)
        self._scores, self._ending, self._count = self._scores + np.asarray(gained), np.asarray(ending), self._count + 1
        return self._probabilities(self._scores)

    def finish(self) -> np.ndarray:
        """[C] probabilities if the sequence ends here: those of `predict_proba`."""
        return self._probabilities(self._scores + self._ending)

    def _probabilities(self, scores: Any) -> np.ndarray:
        return softmax(self._model.sharpness * scores / max(self._count, 1))
