"""Fits a classifier to a corpus, and calibrates it."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import jax
import numpy as np
from jax import Array

from ssl_seq.core import Sequences
from ssl_seq.core.labels import Marks
from ssl_seq.features.standardize import fit_standardizer
from ssl_seq.features.vectors import fit_scale
from ssl_seq.io import Corpus, ReadOptions, as_corpus, match_channels
from ssl_seq.io.files import naming
from ssl_seq.io.limits import check_model_size
from ssl_seq.io.timing import Timing, fit_timing, retimed
from ssl_seq.methods.hmm import SupervisedHmm
from ssl_seq.methods.options import states_for
from ssl_seq.methods.registry import METHODS
from ssl_seq.methods.ssl_hmm import SslHmm
from ssl_seq.models import Hmm, per_frame
from ssl_seq.predictor.classifier import Classifier, misfits, standardized, with_own_vectors
from ssl_seq.predictor.digests import sequence_digests
from ssl_seq.predictor.fitting import fit_in_stages
from ssl_seq.predictor.progress import report
from ssl_seq.predictor.targets import Targets, encode_targets
from ssl_seq.runtime.devices import on_all_devices
from ssl_seq.runtime.programs import jit, make_room
from ssl_seq.runtime.threads import map_in_threads
from ssl_seq.training import Method, Task, fit, make_methods, make_task, stages
from ssl_seq.training.calibration import sharpness_for
from ssl_seq.training.folds import deal_rows

_SHARDED_CELLS = 20_000_000  # A smaller fit is faster on one device.
_STREAMED_FRAMES = 2**19
_FOLDS = 4
_ENOUGH_HELD_OUT = 100
_MOST_HELD_OUT = 512
_ONE_DEVIATION, _LEAST_SPREAD = 0.84, 0.05  # Of the misfits: a quantile, and nats per frame.
_make_task, _sharpness_for = jit(make_task, static="class_count"), jit(sharpness_for)


def training_set(corpus: Corpus, marks: Marks, given: Any = None) -> tuple[Corpus, Targets]:
    """The sequences that have any weight, and their labels numbered. `given` is what held those labels."""
    if not corpus.weights.any():
        raise ValueError("Every sequence has the weight 0.")
    kept = corpus if corpus.weights.all() else corpus.take(corpus.weights > 0)
    marks.refuse_doubtful(kept.labels, given)
    return kept, encode_targets(kept.labels)


def fit_classifier(
    corpus: Corpus,
    targets: Targets,
    reading: ReadOptions,
    wanted: str | Method = "auto",
    options: Mapping[str, Any] | None = None,
    seed: int = 0,
    unlabeled: Any = None,
) -> tuple[Classifier, np.ndarray]:
    """Fits the `wanted` method. If that is a name and `options` has no `states`, they are chosen from the lengths.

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
    ((name, method),) = make_methods([wanted], options or {}, METHODS, {"states": states_for(corpus.lengths)}).items()
    if corpus.vectors is not None and not method.preparation.keeps_vectors:
        raise ValueError(f"{name} reads only frames, so it cannot use vectors. The method auto can.")
    size = method.size(classes, corpus.frames.shape[1])
    check_model_size(classes, size.parameters)
    report(f"Preparing {len(corpus):,} sequences of {corpus.lengths.min():,} to {corpus.lengths.max():,} frames")
    standardizer, key = fit_standardizer(corpus.frames, corpus.lengths), jax.random.key(seed)
    # A caller's vectors may have columns in any units, so none is too faint to count.
    vector_scale = None if corpus.vectors is None else fit_scale(corpus.vectors, least_spread=0)
    pool = with_own_vectors(standardized(standardizer, corpus.frames, corpus.lengths), vector_scale, corpus.vectors)
    features, pool, shared = method.preparation(pool, key, len(rows) < len(corpus))
    task = _make_task(pool, rows, targets.labels[rows], classes, key, targets.allowed, corpus.weights)
    task = task._replace(shared=shared)

    def blocks() -> Iterator[Sequences]:
        for block in _slices(unlabeled, corpus, reading, timing):
            yield features(standardized(standardizer, block.frames, block.lengths))

    is_large = unlabeled is None and size.cells_per_frame * pool.max_frames > _SHARDED_CELLS
    with on_all_devices() if is_large else contextlib.nullcontext():
        state, history = fit_in_stages(method, task, _score_pool, None if unlabeled is None else blocks)
    state = jax.device_get(state) if is_large else state  # Off the devices' mesh.
    report("Calibrating")
    scorer, scores, found = _score_pool(method, task, state)
    middle, high = (0.0, 1.0) if found is None else np.quantile(found, [0.5, _ONE_DEVIATION]).tolist()
    model = Classifier(
        method=name,
        options=vars(method),
        history=history,
        class_names=tuple(targets.classes.tolist()),
        channels=corpus.channels,
        standardizer=standardizer,
        features=features,
        scorer=scorer,
        hmm=None if found is None else state.hmm,
        sharpness=1.0 if method.is_calibrated else _calibrate(method, task, np.asarray(scores)),
        usual_misfit=(middle, max(high - middle, _LEAST_SPREAD)),
        reading=reading.lasting(),
        timing=timing,
        digests=digests,
        vector_scale=vector_scale,
    )
    return model, np.where(targets.allowed, scores, -np.inf).argmax(1)


def _slices(sequences: Any, like: Corpus, reading: ReadOptions, timing: Timing) -> Iterator[Corpus]:
    size, options = max(1, _STREAMED_FRAMES * len(like) // len(like.frames)), ReadOptions().following(reading)
    for first in range(0, len(sequences), size):
        report(f"Reading the unlabeled sequences from number {first:,}")
        with naming(f"the unlabeled sequences, counting from number {first}"):
            block = as_corpus(sequences[first : first + size], options)
            block = retimed(match_channels(block, like.channels, like.frames.shape[1]), timing)
        yield block


@jit
def _score_pool(method: Method, task: Task, state: Any) -> tuple[Any, Array, Array | None]:
    """The scorer, its scores per frame, and the misfits of a sample if the state has an HMM to judge those."""
    scorer, pool = method.scorer(state), task.pool
    scores = per_frame(scorer(pool), pool)
    if not (isinstance(getattr(state, "hmm", None), Hmm) and hasattr(scorer, "experts")):
        return scorer, scores, None
    sample = np.random.default_rng(0).permutation(pool.count)[:_MOST_HELD_OUT]
    if type(method) in (SupervisedHmm, SslHmm):  # Then these are the HMM's scores, which saves compiling them twice.
        return scorer, scores, -scores[sample].max(1)
    return scorer, scores, misfits(state.hmm, scorer, pool.take(sample, distinct=True))


@jit
def _score_rows(method: Method, state: Any, pool: Sequences, rows: Array) -> Array:
    batch = pool.take(rows, distinct=True)
    return per_frame(method.scorer(state)(batch), batch)


def _calibrate(method: Method, task: Task, pool_scores: np.ndarray) -> float:
    """The sharpness that suits trial models on labels that they were not given.

    The trials are of the supervised HMM if the method starts from that, and else of the method.
    Hiding a label by its weight reuses their programs.
    """
    trial = first if isinstance(first := stages(method)[0], SupervisedHmm) else method
    rows, labels, weights = jax.device_get((task.rows, task.labels, task.weights))
    folds = deal_rows(labels, np.random.default_rng(0).permutation(np.flatnonzero(weights[rows])), _FOLDS)
    every = np.concatenate(folds)
    if not len(every):
        sample = np.random.default_rng(0).permutation(pool_scores)[:_MOST_HELD_OUT]
        return float(_sharpness_for(sample, np.zeros_like(sample)))

    def held_out(hidden: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = hidden[:: -(-len(hidden) // _MOST_HELD_OUT)]
        visible = np.where(np.isin(np.arange(len(weights)), rows[hidden]), 0, weights).astype(weights.dtype)
        state = fit(trial, task._replace(weights=jax.device_put(visible)))
        # Every fold scores as many rows, so that all share one program.
        padded = np.r_[hidden, np.setdiff1d(every, hidden)][: min(len(folds[0]), _MOST_HELD_OUT)]
        scores = np.asarray(_score_rows(trial, state, task.pool, rows[padded]))
        return scores[: len(hidden)], np.eye(task.class_count)[labels[hidden]]

    needed = min(len(every), -(-_FOLDS * _ENOUGH_HELD_OUT // len(every)))
    scores, targets = zip(*map_in_threads(held_out, folds[:needed]), strict=True)
    return float(_sharpness_for(np.concatenate(scores), np.concatenate(targets)))
