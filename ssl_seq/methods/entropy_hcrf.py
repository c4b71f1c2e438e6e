"""`entropy_hcrf`: an HCRF that is also asked to be sure of the unlabeled sequences (Soullard et al. 2013, Eq. 2)."""

from jax import Array

from ssl_seq.methods.base import config, option
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import Hcrf
from ssl_seq.training.losses import entropy
from ssl_seq.training.task import Task


@config
class PenalizedHcrf(SslHcrf):
    """`ssl_hcrf` with a `penalty` on its predictions for the unlabeled sequences."""

    def penalty(self, logits: Array, weights: Array) -> Array:
        """Of `logits` [B, C] for sequences with `weights` [B]."""
        raise NotImplementedError

    def init(self, task: Task, start: State) -> State:
        # The pool weighs as much as the labels do, so that one default suits pools of any size.
        share = task.labeled.weights.sum() / (task.unlabeled_weights.sum() + 1e-9)
        weights = share * self.weights(task) * ~task.is_labeled

        def penalty(hcrf: Hcrf, key: Array) -> Array:
            rows, batch, scale = task.minibatch(key, self.minibatch_size(task.pool.count))
            return self.penalty(task.constrain(self.logits(hcrf, batch), rows), scale * weights[rows])

        return start._replace(hcrf=self.fit_hcrf(start.hmm, task.labeled, task.key, penalty))


@config
class EntropyHcrf(PenalizedHcrf):
    entropy_weight: float = option(0.1, "Weight of the pool's mean entropy, beside the labels' mean loss.")

    def penalty(self, logits: Array, weights: Array) -> Array:
        return self.entropy_weight * (weights * entropy(logits)).sum()
