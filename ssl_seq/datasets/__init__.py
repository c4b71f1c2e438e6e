"""Data sets for experiments: embedded, generated, or a user's archive or images."""

from ssl_seq.datasets.charts import chart_patterns
from ssl_seq.datasets.dataset import Dataset
from ssl_seq.datasets.gaussians import toy
from ssl_seq.datasets.loading import DATASET_NAMES, load_dataset

__all__ = ["DATASET_NAMES", "Dataset", "chart_patterns", "load_dataset", "toy"]
