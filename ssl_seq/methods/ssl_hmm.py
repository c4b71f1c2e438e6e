"""`ssl_hmm`: the mixture approach, EM over labeled and unlabeled sequences (Soullard et al. 2013, Eq. 1)."""

from jax.tree_util import Partial

from ssl_seq.methods.hmm import Pair, SupervisedHmm
from ssl_seq.methods.options import HmmOptions, PoolOptions
from ssl_seq.methods.pool import refit_hmm, unless_supervised
from ssl_seq.models import class_scores, to_hcrf
from ssl_seq.training import Method, Task, config
from ssl_seq.training.em import blur, log_prior


@config
class SslHmm(HmmOptions, PoolOptions, Method):
    """Each round the HMM labels the pool and takes an EM step. With all_classes, that never lowers

    sum_labeled w log p(x, y) + sum_unlabeled w log p(x) + log p(parameters).
    """

    starts_from = SupervisedHmm
    reports = ("hmm",)

    @property
    def step_count(self) -> int:
        return self.em_steps

    @property
    def can_stream(self) -> bool:
        return self.unlabeled_weight is None

    def step(self, task: Task, state: Pair) -> Pair:
        if not task.has_unlabeled:
            return state
        teacher = Partial(class_scores, blur(state.hcrf, state.prior.floor))
        hmm, _, evidence = refit_hmm(self, task, teacher, state.hmm, state.prior, steps=1)
        objective = evidence + log_prior(state.hmm, state.prior, state.hcrf)
        return unless_supervised(task, self.unlabeled_weight, Pair(hmm, to_hcrf(hmm), state.prior, objective), state)
