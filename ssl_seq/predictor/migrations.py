"""Brings the contents of a model file of an earlier format version up to today's."""

from typing import Any

import numpy as np

from ssl_seq.features.views import as_views
from ssl_seq.io.npz import Arrays
from ssl_seq.io.pytrees import to_plain
from ssl_seq.tagging.features.templates import Part
from ssl_seq.tagging.methods.registry import TAGGERS
from ssl_seq.tagging.scheme import marks_spans, parse_span_tag

Plain = dict[str, Any]
# Options that these methods once had.
_RETIRED = {
    ("classifier", "auto"): ("second_pass",),
    ("classifier", "hybrid"): ("anchor_strength",),
    ("classifier", "tradeoff"): ("anchor_strength",),
    ("classifier", "cotraining"): ("strategy", "threshold"),
    ("classifier", "two_view_cotraining"): ("strategy", "threshold"),
    ("tagger", "local_crf"): ("unlabeled_weight", "unlabeled_cap"),
}
_VIEW_PARAMS = {
    "shape": ("value_scale", "slope_scale"),
    "patterns": ("dilations", "filters", "thresholds"),
    "energy": ("energy_floor", "quantiles"),
}


def upgraded(header: Plain, arrays: Arrays) -> Plain:
    """Up to version 2, the header did not refer to the arrays, and had no history."""
    retired = _RETIRED.get((header["kind"], header["method"]), ())
    options = {name: value for name, value in header["options"].items() if name not in retired}
    if header["version"] > 2:
        return header | {"options": options}
    trees = _nested({"digests": np.zeros(0, np.uint64)} | arrays)  # Version 1 has no digests.
    return (_classifier if header["kind"] == "classifier" else _tagger)(header, trees) | {
        "method": header["method"],
        "options": options,
        "digests": trees["digests"],
        "history": {"stage": "", "objective": np.zeros(0)},
    }


def _nested(arrays: Arrays) -> Any:
    """The tree whose paths, such as `hmm.chain.start` and `hmms.0.words`, name the arrays."""
    if "" in arrays:
        return arrays[""]
    branches: dict[str, Arrays] = {}
    for name, array in arrays.items():
        first, _, rest = name.partition(".")
        branches.setdefault(first, {})[rest] = array
    tree = {name: _nested(branch) for name, branch in branches.items()}
    return [tree[str(at)] for at in range(len(tree))] if "0" in tree else tree


def _classifier(header: Plain, trees: Plain) -> Plain:
    """A model of version 1 clips at its bounds, resamples nothing, and reads the middle of each part."""
    for model in trees["hmm"], *(trees["scorer"]["experts"][at]["weights"] for at in range(header["experts"])):
        model["chain"]["reach"] = header["reach"]
    flat, timing = np.zeros_like(trees["standardizer"]["low"]), header.get("timing")
    return {
        "class_names": header["classes"],
        "standardizer": {"low_slope": flat, "high_slope": flat} | trees["standardizer"],
        "features": {} if header["features"] == "none" else _features(header, trees["features"]["parameters"]),
        "reading": header.get("reading", {}),
        "timing": timing and {"step": timing[0], "length": timing[1]},
        **{name: header[name] for name in ("channels", "sharpness", "usual_misfit")},
        **{name: trees[name] for name in ("scorer", "hmm")},
    }


def _features(header: Plain, stored: Arrays) -> Plain:
    """One dict held the arrays of all three views."""
    views = [
        {
            "view": view,
            "params": {name: stored[name] for name in _VIEW_PARAMS[view.name]},
            "mean": stored[f"{view.name}_mean"],
            "axes": stored[f"{view.name}_axes"],
        }
        for view in as_views(header["features"])
    ]
    reading = {name: stored.get(name) for name in ("channels", "windows", "outstanding")}
    return {"views": views, "reading": reading, "log_length": stored["log_length"] if len(views) > 1 else None}


def _tagger(header: Plain, trees: Plain) -> Plain:
    preparation, dicts, pool = TAGGERS[header["method"]].preparation, header["dicts"], header["pool"]
    if dicts:
        means = dict(zip(dicts["scales"], trees.get("means", ()), strict=True))
        dicts = {"names": {"values": dicts["names"]}, "means": means, "scales": dicts["scales"]}
    if pool:
        lexicons = zip(("words", "suffixes", "extras"), pool["vocabulary"], strict=True)
        pool = {name: trees[name] for name in ("hmms", "projections", "neighbours")}
        pool["vocabulary"] = {name: {"values": values} for name, values in lexicons}
    templates = {
        "templates": [[to_plain(Part(*part)) for part in template] for template in header["templates"]],
        "lexicons": {source: {"values": values} for source, values in header["lexicons"].items()},
        "features": trees.get("features", []),
    }
    needs = to_plain(preparation.needs)
    return {
        "template": header["template"],
        "layout": header.get("layout"),
        "scheme": header["scheme"] if header["version"] == 2 else _scheme(**header["scheme"]),
        "decodes_marginals": preparation.decodes_marginals,
        "featurizer": {
            "needs": needs,
            "columns": header["columns"],
            "templates": templates,
            "dicts": dicts,
            "pool": pool,
        },
        "crf": trees["crf"],
        "marks": dict(zip(("missing_labels", "class_labels"), header.get("marks", ()), strict=False)),
    }


def _scheme(tags: list, opens_inside: bool, split: bool) -> Plain:
    """A tagger of version 1 took its scheme from the tags' letters."""
    parsed = list(map(parse_span_tag, tags)) if marks_spans(map(str, tags)) else []
    marks_ends = any(role in "ES" for role, _ in parsed)
    lacks_start = [role == "I" and (opens_inside or ("B", kind) not in parsed) for role, kind in parsed]
    openers = np.flatnonzero(lacks_start).tolist()
    closers = [tag for tag, (role, _) in enumerate(parsed) if role in "BI" and not marks_ends]
    return {"tags": tags, "has_spans": bool(parsed), "openers": openers, "closers": closers, "split": split}
