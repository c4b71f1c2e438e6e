"""`weighted_hcrf`: labeled sequences count by their density under the semi-supervised HMM (Sokolovska 2011)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.hmm import Pair
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import unless_supervised
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.models import Hcrf, class_scores
from ssl_seq.training import Labeled, Method, Task, config


@config
class WeightedHcrf(HmmOptions, PoolOptions, HcrfOptions, Method):
    starts_from = SslHmm

    def init(self, task: Task, start: Pair) -> Pair:
        labeled = task.labeled
        weights = unless_supervised(task, self.unlabeled_weight, _by_density(start.hcrf, labeled), labeled.weights)
        hcrf, objective = fit_hcrf(self, start.hmm, labeled._replace(weights=weights), task.key)
        return start._replace(hcrf=hcrf, objective=objective)


def _by_density(mapped_hmm: Hcrf, labeled: Labeled) -> Float[Array, " L"]:
    """w p(x)^(1 / T), scaled so that each class keeps its weight.

    The density of whole sequences would put all weight on one, and compact classes would outweigh
    the others.
    """
    sequences, labels, weights = labeled
    log_density = jax.nn.logsumexp(class_scores(mapped_hmm, sequences), 1) / sequences.lengths
    is_member = labels[:, None] == jnp.arange(len(mapped_hmm.bias))
    shares = jax.nn.softmax((log_density + jnp.log(weights))[:, None], 0, where=is_member)
    class_weights = (is_member * weights[:, None]).sum(0)
    return jnp.nan_to_num(shares * class_weights).sum(1)
