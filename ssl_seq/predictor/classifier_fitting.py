"""Fits a classifier to a corpus, and calibrates it."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from jax import Array

from ssl_seq.core.labels import Marks
from ssl_seq.core.sequences import Sequences
from ssl_seq.core.sharding import device_mesh
from ssl_seq.features.standardize import Standardizer, fit_standardizer
from ssl_seq.io import Corpus, ReadOptions, as_corpus, match_channels
from ssl_seq.io.files import naming
from ssl_seq.io.limits import check_model_size
from ssl_seq.io.timing import Timing, fit_timing, retimed
from ssl_seq.methods.classifier import ClassifierMethod
from ssl_seq.methods.driver import fit
from ssl_seq.methods.hmm import SupervisedHmm, states_for
from ssl_seq.methods.making import make_methods
from ssl_seq.methods.registry import METHODS
from ssl_seq.methods.state import State
from ssl_seq.methods.streamed import fit_streamed
from ssl_seq.models.hcrf import frame_logits, per_frame
from ssl_seq.models.scorer import Scorer
from ssl_seq.predictor.classifier import Classifier, misfits, standardized
from ssl_seq.predictor.digests import sequence_digests
from ssl_seq.predictor.programs import make_room
from ssl_seq.predictor.progress import fit_with_progress, report
from ssl_seq.predictor.targets import Targets, encode_targets
from ssl_seq.sweeps.threads import compiling_ahead, map_side_by_side
from ssl_seq.training.calibration import sharpness_for
from ssl_seq.training.task import Task, make_task

_SHARDED_CELLS = 20_000_000  # A smaller fit is faster on one device.
_STREAMED_FRAMES = 2**19
_FOLDS = 4
_ENOUGH_HELD_OUT = 100
_MOST_HELD_OUT = 512
_frame_logits = jax.jit(lambda weights, pool, rows: frame_logits(weights, pool.take(rows, distinct=True)))
_sharpness_for = jax.jit(sharpness_for)


@jax.jit
def _score_pool(method: ClassifierMethod, state: State, pool: Sequences) -> tuple[Scorer, Array, Array]:
    scorer = method.models(state)[method.reports[-1]]
    sample = np.random.default_rng(0).permutation(pool.count)[:_MOST_HELD_OUT]
    return scorer, per_frame(scorer(pool), pool), misfits(state.hmm, scorer, pool.take(sample, distinct=True))


def _calibrate(method: SupervisedHmm, task: Task, pool_scores: np.ndarray) -> float:
    """The sharpness that suits supervised HMMs on labels that they were not given.

    Hiding a label by its weight reuses the first stage's program. A class's last label is never hidden.
    """
    rows, labels, weights = jax.device_get((task.rows, task.labels, task.weights))
    order = np.random.default_rng(0).permutation(np.flatnonzero(weights[rows]))
    order = order[np.bincount(labels[order], minlength=task.class_count)[labels[order]] > 1]
    if not len(order):
        sample = np.random.default_rng(0).permutation(pool_scores)[:_MOST_HELD_OUT]
        return float(_sharpness_for(sample, np.zeros_like(sample)))
    order = order[np.argsort(labels[order], kind="stable")]

    def held_out(fold: int) -> tuple[np.ndarray, np.ndarray]:
        hidden = order[fold::_FOLDS]
        hidden = hidden[:: -(-len(hidden) // _MOST_HELD_OUT)]
        visible = np.where(np.isin(np.arange(len(weights)), rows[hidden]), 0, weights).astype(weights.dtype)
        state = fit(method.narrowed(SupervisedHmm), task._replace(weights=jax.device_put(visible)))
        # Every fold scores as many rows, so that all share one program.
        padded = np.r_[hidden, np.setdiff1d(order, hidden)][: min(-(-len(order) // _FOLDS), _MOST_HELD_OUT)]
        scores = np.asarray(_frame_logits(state.hcrf, task.pool, rows[padded]))
        return scores[: len(hidden)], np.eye(task.class_count)[labels[hidden]]

    folds = range(min(_FOLDS, len(order), -(-_FOLDS * _ENOUGH_HELD_OUT // len(order))))
    return float(_sharpness_for(*map(np.concatenate, zip(*map_side_by_side(held_out, folds), strict=True))))


def training_set(corpus: Corpus, marks: Marks, given: Any = None) -> tuple[Corpus, Targets]:
    """The sequences that have any weight, and their labels numbered. `given` is what held those labels."""
    if not corpus.weights.any():
        raise ValueError("Every sequence has the weight 0.")
    kept = corpus if corpus.weights.all() else corpus.take(corpus.weights > 0)
    marks.refuse_doubtful(kept.labels, given)
    return kept, encode_targets(kept.labels)


def _all_devices(cells: int) -> contextlib.AbstractContextManager:
    return (
        jax.set_mesh(device_mesh()) if jax.device_count() > 1 and cells > _SHARDED_CELLS else contextlib.nullcontext()
    )


def _blocks(
    sequences: Any, like: Corpus, reading: ReadOptions, timing: Timing, standardizer: Standardizer
) -> Iterator[Sequences]:
    size, options = max(1, _STREAMED_FRAMES * len(like) // len(like.frames)), ReadOptions().following(reading)
    for first in range(0, len(sequences), size):
        report(f"Reading the unlabeled sequences from number {first:,}")
        with naming(f"the unlabeled sequences, counting from number {first}"):
            block = as_corpus(sequences[first : first + size], options)
            block = retimed(match_channels(block, like.channels, like.frames.shape[1]), timing)
        yield standardized(standardizer, block.frames, block.lengths)


def fit_classifier(
    corpus: Corpus,
    targets: Targets,
    reading: ReadOptions,
    method: str = "auto",
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    unlabeled: Any = None,
) -> tuple[Classifier, np.ndarray]:
    """Fits the named method. Unless `options` has `states`, they are chosen from the lengths.

    Args:
      corpus, targets: from `training_set`.
      reading: how the corpus was read.
      unlabeled: more sequences, which are only ever read a slice at a time, such as a memory-mapped array.

    Returns:
      The classifier, and [N] the index of each training sequence's class: its label, or else the likeliest allowed.
    """
    make_room()
    rows, classes = np.flatnonzero(targets.labels >= 0), len(targets.classes)
    digests, timing = sequence_digests(corpus, rows), fit_timing(corpus)
    corpus = retimed(corpus, timing)
    config = make_methods([method], options or {}, METHODS, {"states": states_for(corpus.lengths)})[method]
    check_model_size(classes, config.parameter_count(classes, corpus.frames.shape[1]))
    report(f"Preparing {len(corpus):,} sequences of {corpus.lengths.min():,} to {corpus.lengths.max():,} frames")
    standardizer, key = fit_standardizer(corpus.frames, corpus.lengths), jax.random.key(seed)
    pool = standardized(standardizer, corpus.frames, corpus.lengths)
    features, pool, shared = config.preparation(pool, key, len(rows) < len(corpus))
    task = jax.jit(make_task, static_argnums=3)(
        pool, rows, targets.labels[rows], classes, key, targets.allowed, corpus.weights
    )
    if unlabeled is None:
        report("Compiling")
        with compiling_ahead() as ahead:
            ahead(_score_pool, config, fit(config, task._replace(shared=shared), ahead), pool)
        with _all_devices(config.cells_per_frame(classes) * pool.max_frames):
            state = jax.device_get(fit_with_progress(config, task._replace(shared=shared)))
    else:
        blocks = functools.partial(_blocks, unlabeled, corpus, reading, timing, standardizer)
        state = fit_streamed(config, task, lambda: map(features, blocks()))
    report("Calibrating")
    scorer, scores, found = _score_pool(config, state, pool)
    scores, (middle, high) = np.asarray(scores), np.quantile(found, [0.5, 0.84]).tolist()
    sharpness = _calibrate(config, task, scores) if isinstance(config, SupervisedHmm) else 1.0
    parts = targets.classes, corpus.channels, standardizer, features, scorer, state.hmm
    usual_misfit = middle, max(high - middle, 0.05)
    model = Classifier(method, vars(config), *parts, sharpness, usual_misfit, reading.lasting(), timing, digests)
    return model, np.where(targets.allowed, scores, -np.inf).argmax(1)
