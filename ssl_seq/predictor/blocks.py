"""Predictions go in blocks, so that memory is bounded, large inputs share one program, and every core has work."""

import itertools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from ssl_seq.predictor.progress import counted
from ssl_seq.runtime.threads import map_in_threads, thread_count

_LEAST_COST = 16  # In frames, of a sequence however short.
_WORTH_A_THREAD = 2048


def even_blocks(lengths: np.ndarray, frames: int) -> list[slice]:
    """Runs of sequences with about equal work, each with at most `frames` frames before its last sequence."""
    ends = np.cumsum(np.maximum(lengths, _LEAST_COST))
    threads = int(np.clip(ends[-1] // _WORTH_A_THREAD, 1, thread_count()))
    count = threads * -(-ends[-1] // (threads * frames))
    edges = np.unique(1 + np.searchsorted(ends, np.arange(1, count + 1) * ends[-1] // count))
    return [slice(*pair) for pair in itertools.pairwise([0, *edges.tolist()])]


def map_blocks(
    function: Callable[[slice], Any], lengths: np.ndarray, frames: int, stage: str
) -> list[tuple[slice, Any]]:
    """Each of the `even_blocks`, with what `function` gives for it, on the host. Progress names the `stage`."""
    blocks = even_blocks(lengths, frames)
    run = counted(stage, lambda block: (block, jax.device_get(function(block))), len(blocks))
    return map_in_threads(run, blocks)
