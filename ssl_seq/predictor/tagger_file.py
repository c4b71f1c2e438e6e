"""Saves and loads a tagger. An array's name is its path in the model, such as `crf.chain.start`."""

import dataclasses
from typing import Any

import jax
import numpy as np

from ssl_seq.core.chain import Chain
from ssl_seq.core.labels import Marks, as_tuple
from ssl_seq.features.tokens.dict_index import DictIndex
from ssl_seq.features.tokens.featurizer import Featurizer
from ssl_seq.features.tokens.pool_features import PoolFeatures, Projection, Vocabulary
from ssl_seq.features.tokens.scheme import Scheme, marks_spans, parse_span_tag
from ssl_seq.features.tokens.template_index import TemplateIndex
from ssl_seq.features.tokens.templates import Part
from ssl_seq.features.tokens.text import Lexicon
from ssl_seq.features.tokens.word_classes import Counts
from ssl_seq.io.files import PathLike
from ssl_seq.io.model_file import as_tuples, open_model, save_model
from ssl_seq.io.npz import Arrays
from ssl_seq.methods.tagging.registry import TAGGERS
from ssl_seq.models.crf import Crf
from ssl_seq.predictor.tagger import Tagger


def save_tagger(path: PathLike, model: Tagger, layout: dict[str, Any] | None = None) -> None:
    """`layout` is that of the training file, if there was one, so that later files can be read like it."""
    templates, dicts, pool = model.featurizer.templates, model.featurizer.dicts, model.featurizer.pool
    parts: dict[str, Any] = {"crf": model.crf, "features": templates.features, "digests": model.digests}
    header = {
        "method": model.method,
        "options": dict(model.options),
        "template": model.template,
        "layout": layout,
        "marks": list(map(as_tuple, model.marks)),
        "scheme": dataclasses.asdict(model.scheme),
        "columns": model.featurizer.columns,
        "templates": templates.templates,
        "lexicons": {source: lexicon.values for source, lexicon in templates.lexicons.items()},
        "dicts": dicts and {"names": dicts.names.values, "scales": dicts.scales},
        "pool": pool and {"vocabulary": [lexicon.values for lexicon in pool.vocabulary], "hmms": len(pool.hmms)},
    }
    if dicts:
        parts["means"] = list(dicts.means.values())
    if pool:
        parts |= {"hmms": pool.hmms, "projections": pool.projections, "neighbours": pool.neighbours}
    save_model(path, "tagger", header, {_name(at): x for at, x in jax.tree.leaves_with_path(parts)})


def _name(path: tuple) -> str:
    return jax.tree_util.keystr(path, simple=True, separator=".")


def _filled(arrays: Arrays, name: str, outline: Any) -> Any:
    """The pytree that was saved under `name`, given one of the same structure."""
    return jax.tree.map_with_path(lambda at, _: arrays[_name(at)], {name: outline})[name]


def _outline(kind: Any) -> Any:
    """Of a named tuple that holds a chain and then arrays."""
    return kind(Chain(0, 0, 0), *[0] * (len(kind._fields) - 1))  # type: ignore[arg-type]


def _featurizer(header: dict[str, Any], arrays: Arrays) -> Featurizer:
    templates = [tuple(Part(*part) for part in template) for template in header["templates"]]
    lexicons = {source: Lexicon(values) for source, values in header["lexicons"].items()}
    dicts, pool = header["dicts"], header["pool"]
    if dicts:
        means = dict(zip(dicts["scales"], _filled(arrays, "means", [0] * len(dicts["scales"])), strict=True))
        dicts = DictIndex(Lexicon(dicts["names"]), means, dicts["scales"])
    if pool:
        pool = PoolFeatures(
            Vocabulary(*map(Lexicon, pool["vocabulary"])),
            jax.device_put(_filled(arrays, "hmms", [_outline(Counts)] * pool["hmms"])),
            [Projection(arrays[f"projections.{at}.mean"], arrays[f"projections.{at}.axes"]) for at in range(3)],
            arrays["neighbours"],
        )
    index = TemplateIndex(templates, lexicons, _filled(arrays, "features", [0] * len(templates)))
    return Featurizer(TAGGERS[header["method"]].needs, header["columns"], index, dicts, pool)


def _from_version_1(header: dict[str, Any], arrays: Arrays) -> tuple[dict[str, Any], Arrays]:
    """Those models took their scheme from the tags' letters, and do not know what they were fitted on."""
    tags, opens_inside, split = (header["scheme"][name] for name in ("tags", "opens_inside", "split"))
    parsed = list(map(parse_span_tag, tags)) if marks_spans(as_tuples(tags)) else []
    marks_ends = any(role in "ES" for role, _ in parsed)
    lacks_start = [role == "I" and (opens_inside or ("B", kind) not in parsed) for role, kind in parsed]
    openers = np.flatnonzero(lacks_start).tolist()
    closers = [tag for tag, (role, _) in enumerate(parsed) if role in "BI" and not marks_ends]
    scheme = {"tags": tags, "has_spans": bool(parsed), "openers": openers, "closers": closers, "split": split}
    return header | {"scheme": scheme, "marks": []}, arrays | {"digests": np.zeros(0, np.uint64)}


def load_tagger(path: PathLike) -> Tagger:
    with open_model(path, "tagger") as stored:
        return stored_tagger(*stored)


def stored_tagger(header: dict[str, Any], arrays: Arrays) -> Tagger:
    if header["version"] == 1:
        header, arrays = _from_version_1(header, arrays)
    scheme = Scheme(**header["scheme"] | {"tags": list(as_tuples(header["scheme"]["tags"]))})
    featurizer, marks = _featurizer(header, arrays), Marks(*as_tuples(header["marks"]))
    crf = jax.device_put(_filled(arrays, "crf", _outline(Crf)))
    if len(crf.sparse) < featurizer.sizes.sum() or crf.sparse.shape[1] != len(scheme.state_tags):
        raise ValueError("the model is damaged (its weights do not match its features and tags)")
    return Tagger(
        header["method"], header["options"], header["template"], scheme, featurizer, crf, marks, arrays["digests"]
    )
