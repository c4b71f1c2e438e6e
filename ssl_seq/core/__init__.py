"""Ragged sequences, topologies, Gaussian emissions, the chain kernel, PCA and k-means."""

from ssl_seq.core.chain import Chain, log_partition, propagate
from ssl_seq.core.linalg import eigh, factorize, matmul, squared_distances, sum_by, sum_rows, unit_rows
from ssl_seq.core.semirings import LOG, MASK, SCALED_LOG, Semiring
from ssl_seq.core.sequences import Sequences, frame_index, from_flat, from_padded, round_up, unpack
