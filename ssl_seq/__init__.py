"""Semi-supervised learning on sequences with HMMs and hidden CRFs: the functional API.

Everything here is a pure function or a pytree. The estimators are in `ssl_seq.estimators`.
"""

from ssl_seq.core.chain import Chain, log_partition
from ssl_seq.core.paths import marginals, sample_paths, viterbi
from ssl_seq.core.semirings import LOG, MASK, MAX
from ssl_seq.core.sequences import Sequences, from_flat, from_padded, pack, unpack
from ssl_seq.core.topology import ergodic, left_right
from ssl_seq.features.fitting import fit_features
from ssl_seq.features.frames import FrameFeatures
from ssl_seq.features.standardize import Standardizer, fit_standardizer
from ssl_seq.features.view import View
from ssl_seq.features.views import VIEWS
from ssl_seq.methods.discriminative import fit_hcrf
from ssl_seq.methods.hmm import Pair, fit_hmm
from ssl_seq.methods.options import HcrfOptions, HmmOptions, PoolOptions
from ssl_seq.methods.pool import label_pool
from ssl_seq.methods.registry import METHODS, make_method
from ssl_seq.models.hcrf import Hcrf, align, class_scores, frame_logits, state_marginals
from ssl_seq.models.hmm import Hmm, sample, to_hcrf
from ssl_seq.models.scorer import Scorer
from ssl_seq.runtime.devices import device_mesh
from ssl_seq.sweeps.classification import make_classification
from ssl_seq.sweeps.results import interval, summarize
from ssl_seq.sweeps.runner import sweep
from ssl_seq.sweeps.subsets import draw_subsets
from ssl_seq.training.driver import fit, fit_streamed
from ssl_seq.training.em import Assignment, Prior, e_step, em_step, fit_em, log_prior, m_step
from ssl_seq.training.losses import anchored, conditional_loss
from ssl_seq.training.method import Method
from ssl_seq.training.minimize import minimize
from ssl_seq.training.options import config, option
from ssl_seq.training.task import Labeled, Task, make_task

__all__ = [
    "Assignment", "Chain", "FrameFeatures", "Hcrf", "HcrfOptions", "Hmm", "HmmOptions", "LOG",
    "Labeled", "MASK", "MAX", "METHODS", "Method", "Pair", "PoolOptions", "Prior", "Scorer",
    "Sequences", "Standardizer", "Task", "VIEWS", "View", "align", "anchored", "class_scores",
    "conditional_loss", "config", "device_mesh", "draw_subsets", "e_step", "em_step", "ergodic",
    "fit", "fit_em", "fit_features", "fit_hcrf", "fit_hmm", "fit_standardizer", "fit_streamed",
    "frame_logits", "from_flat", "from_padded", "interval", "label_pool", "left_right",
    "log_partition", "log_prior", "m_step", "make_classification", "make_method", "make_task",
    "marginals", "minimize", "option", "pack", "sample", "sample_paths", "state_marginals",
    "summarize", "sweep", "to_hcrf", "unpack", "viterbi",
]  # fmt: skip
