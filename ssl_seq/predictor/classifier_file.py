"""Saves and loads a classifier. An array's name is its path in the model, such as `hmm.chain.start`."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ssl_seq.core.chain import Chain
from ssl_seq.features.frames import FrameFeatures
from ssl_seq.features.standardize import Standardizer
from ssl_seq.io.files import PathLike
from ssl_seq.io.model_file import as_tuples, open_model, save_model
from ssl_seq.io.npz import Arrays
from ssl_seq.io.options import LASTING_OPTIONS, ReadOptions
from ssl_seq.io.timing import Timing
from ssl_seq.models.hcrf import Hcrf
from ssl_seq.models.hmm import Hmm
from ssl_seq.models.scorer import Expert, Scorer
from ssl_seq.models.summary import SummaryWeights
from ssl_seq.predictor.classifier import Classifier
from ssl_seq.predictor.targets import class_array


def save_classifier(path: PathLike, model: Classifier) -> None:
    parts = {name: getattr(model, name) for name in ("standardizer", "features", "scorer", "hmm", "digests")}
    arrays = {jax.tree_util.keystr(at, simple=True, separator="."): x for at, x in jax.tree.leaves_with_path(parts)}
    header = {
        "method": model.method,
        "options": dict(model.options),
        "classes": model.classes.tolist(),
        "channels": model.channels,
        "features": model.features.kind,
        "experts": len(model.scorer.experts),
        "reach": model.hmm.chain.reach,
        "sharpness": model.sharpness,
        "usual_misfit": model.usual_misfit,
        "reading": {name: getattr(model.reading, name) for name in LASTING_OPTIONS},
        "timing": model.timing,
    }
    save_model(path, "classifier", header, arrays)


def _under(prefix: str, arrays: Arrays) -> dict[str, Any]:
    return {name.removeprefix(prefix): x for name, x in arrays.items() if name.startswith(prefix)}


def _with_chain(kind: type, arrays: Arrays, reach: int | None) -> Any:
    chain = Chain(**_under("chain.", arrays), reach=reach)
    return jax.tree.map(jnp.asarray, kind(chain=chain, **{name: x for name, x in arrays.items() if "." not in name}))


def _expert(arrays: Arrays, reach: int | None) -> Expert:
    weights = _with_chain(Hcrf, _under("weights.", arrays), reach)
    return Expert(weights, *jax.tree.map(jnp.asarray, (arrays["share"], arrays.get("projection"))))


def _from_version_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Those models clip at their bounds, resample nothing, and do not know what they were fitted on."""
    flat = np.zeros_like(arrays["standardizer.low"])
    added = {"standardizer.low_slope": flat, "standardizer.high_slope": flat, "digests": np.zeros(0, np.uint64)}
    return header | {"reading": {}, "timing": None}, arrays | added


def load_classifier(path: PathLike) -> Classifier:
    with open_model(path, "classifier") as stored:
        return stored_classifier(*stored)


def stored_classifier(header: dict[str, Any], arrays: Arrays) -> Classifier:
    if header["version"] == 1:
        header, arrays = _from_version_1(header, arrays)
    experts = [_expert(_under(f"scorer.experts.{n}.", arrays), header["reach"]) for n in range(header["experts"])]
    classes: np.ndarray = class_array(list(as_tuples(header["classes"])))
    summary = jax.tree.map(jnp.asarray, _under("scorer.summary.", arrays))
    return Classifier(
        header["method"],
        {name: as_tuples(value) for name, value in header["options"].items()},
        classes,
        as_tuples(header["channels"]),
        Standardizer(**_under("standardizer.", arrays)),
        FrameFeatures(header["features"], jax.tree.map(jnp.asarray, _under("features.parameters.", arrays))),
        Scorer(tuple(experts), SummaryWeights(**summary) if summary else None),
        _with_chain(Hmm, _under("hmm.", arrays), header["reach"]),
        header["sharpness"],
        as_tuples(header["usual_misfit"]),
        ReadOptions(**{name: as_tuples(value) for name, value in header["reading"].items()}),
        header["timing"] and Timing(*header["timing"]),
        arrays["digests"],
    )
