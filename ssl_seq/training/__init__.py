"""What several jobs share: the method contract and its driver, solvers, folds and calibration."""

from ssl_seq.training.driver import fit, fit_streamed, run_stage, stages
from ssl_seq.training.making import make_methods
from ssl_seq.training.method import Method, Size
from ssl_seq.training.options import config, option, option_like, option_names, options_of
from ssl_seq.training.task import Labeled, Task, make_task
