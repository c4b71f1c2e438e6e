"""`hmm`: one HMM per class, from the labeled sequences alone."""

from ssl_seq.methods.generative import Pair, fit_hmm
from ssl_seq.methods.options import HmmOptions
from ssl_seq.training import Method, Task, config


@config
class SupervisedHmm(HmmOptions, Method):
    reports = ("hmm",)

    def init(self, task: Task, start: None) -> Pair:
        return fit_hmm(self, task.labeled, task.class_count)
