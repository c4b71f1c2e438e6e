"""`weighted_hcrf`: labeled sequences count by their density under the semi-supervised HMM (Sokolovska 2011)."""

import jax
import jax.numpy as jnp

from ssl_seq.methods.base import config
from ssl_seq.methods.ssl_hcrf import SslHcrf
from ssl_seq.methods.state import State
from ssl_seq.models.hcrf import class_scores
from ssl_seq.training.pseudo_labels import pool_matters
from ssl_seq.training.task import Task


@config
class WeightedHcrf(SslHcrf):
    """The density is taken per frame, since that of whole sequences puts all weight on one.

    It has mean one in each class, or compact classes would outweigh the others.
    """

    def init(self, task: Task, start: State) -> State:
        labeled = task.labeled
        log_density = jax.nn.logsumexp(class_scores(start.hcrf, labeled.sequences), 1) / labeled.sequences.lengths
        is_member = labeled.labels[:, None] == jnp.arange(task.class_count)
        shares = jax.nn.softmax((log_density + jnp.log(labeled.weights))[:, None], 0, where=is_member)
        weights = jnp.nan_to_num(shares * (is_member * labeled.weights[:, None]).sum(0)).sum(1)
        weights = jnp.where(pool_matters(task, self.weights(task)), weights, labeled.weights)
        return start._replace(hcrf=self.fit_hcrf(start.hmm, labeled._replace(weights=weights), task.key))
