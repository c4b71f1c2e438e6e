"""Predictions go in blocks, so that memory is bounded, large inputs share one program, and every core has work."""

import itertools

import numpy as np

from ssl_seq.sweeps.threads import side_by_side

_LEAST_COST = 16  # In frames, of a sequence however short.
_WORTH_A_THREAD = 2048


def even_blocks(lengths: np.ndarray, frames: int) -> list[slice]:
    """Runs of sequences with about equal work, each with at most `frames` frames before its last sequence."""
    ends = np.cumsum(np.maximum(lengths, _LEAST_COST))
    threads = int(np.clip(ends[-1] // _WORTH_A_THREAD, 1, side_by_side()))
    count = threads * -(-ends[-1] // (threads * frames))
    edges = np.unique(1 + np.searchsorted(ends, np.arange(1, count + 1) * ends[-1] // count))
    return [slice(*pair) for pair in itertools.pairwise([0, *edges.tolist()])]
