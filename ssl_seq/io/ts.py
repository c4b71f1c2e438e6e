"""Reads the `.ts` format of aeon and sktime: `@` settings, then a line per sequence with `:` between channels."""

import re

import numpy as np

from ssl_seq.io.corpus import Corpus
from ssl_seq.io.files import Lines, content_lines
from ssl_seq.io.options import ReadOptions, as_label
from ssl_seq.io.series import Record, check_line_size, collect, parse_values, stack_channels
from ssl_seq.io.timing import even_steps

Settings = dict[str, list[str]]

_COLON_OUTSIDE_BRACKETS = re.compile(r":(?![^()]*\))")
_PAIR = re.compile(r"\(([^()]*),([^(),]*)\)")


def parse_ts(text: str, options: ReadOptions) -> Corpus:
    """An unchecked corpus of the text of a `.ts` file."""
    lines = content_lines(text, ("#", "%"))
    settings = _read_settings(lines)
    if _is_on(settings, "targetlabel"):
        raise ValueError("it has regression targets (@targetLabel true), not class labels")
    return collect(lines, lambda line: _record(line, settings, options), is_padded=False)


def _read_settings(lines: Lines) -> Settings:
    settings: Settings = {}
    for number, line in lines:
        if not line.startswith("@"):
            raise ValueError(f"line {number}: expected a setting or @data, not {line!r:.40}")
        name, *values = line.split()
        if name.lower() == "@data":
            return settings
        settings[name[1:].lower()] = values
    raise ValueError("it has no @data line")


def _is_on(settings: Settings, name: str) -> bool:
    return [value.lower() for value in settings.get(name, [])[:1]] == ["true"]


def _record(line: str, settings: Settings, options: ReadOptions) -> Record:
    has_times = _is_on(settings, "timestamps")
    check_line_size(line.count(","), 1 if has_times else line.count(":"))
    parts = _COLON_OUTSIDE_BRACKETS.split(line) if has_times else line.split(":")
    label = None
    if _is_on(settings, "classlabel"):
        label = _take_label(parts, settings["classlabel"][1:], options)
    elif len(parts) > 1 and not parts[-1] and _declared_channels(settings) != str(len(parts)):
        parts.pop()  # aeon and sktime end the line with the colon that a label would follow.
    frames, step = _timed_frames(parts, options) if has_times else (_plain_frames(parts), 0.0)
    _check_declared_shape(frames, settings)
    return Record(frames, label, step=step)


def _take_label(parts: list[str], classes: list[str], options: ReadOptions) -> str | None:
    if len(parts) < 2:
        raise ValueError("it has no label after a ':', though @classLabel is true")
    label = as_label(parts.pop(), options.marks.keeping(classes))
    # aeon's writer changes the case of the declared labels.
    if label is not None and classes and not {name.lower() for name in classes} >= set(label.lower().split()):
        raise ValueError(f"the label {label!r:.40} is not among those of @classLabel")
    return label


def _plain_frames(parts: list[str]) -> np.ndarray:
    channels = [parse_values(part.split(",")) for part in parts]
    longest = max(map(len, channels))
    absent = np.full(longest, np.nan)
    return stack_channels([absent if np.isnan(values).all() else values for values in channels])


def _timed_frames(parts: list[str], options: ReadOptions) -> tuple[np.ndarray, float]:
    """A frame for each time at which any channel has a value, and the step between those times."""
    from ssl_seq.io.times import read_times  # Only files with timestamps need pandas.

    if stray := _PAIR.sub("", ",".join(parts)).strip(", ?\t"):
        raise ValueError(f"expected (time,value) pairs, not {stray!r:.40}")
    pairs = [(channel, *pair) for channel, part in enumerate(parts) for pair in _PAIR.findall(part)]
    if not pairs:
        return np.zeros((0, len(parts))), 0.0
    channels, texts, values = zip(*pairs, strict=True)
    readings = read_times(texts, options)
    (times, rows), *others = (np.unique(times, return_inverse=True) for times in readings)
    if any((rows != other).any() for _, other in others):
        raise ValueError("its dates could be day-first or month-first; pass --time_format")
    if len(set(zip(rows.tolist(), channels, strict=True))) < len(pairs):
        raise ValueError("a channel has two values at one time")
    frames = np.full((rows.max() + 1, len(parts)), np.nan)
    frames[rows, channels] = parse_values(values)
    return frames, even_steps(times, np.array([len(times)])).item()


def _declared_channels(settings: Settings) -> str | None:
    counts = ["1"] if _is_on(settings, "univariate") else settings.get("dimensions", settings.get("dimension"))
    return counts[0] if counts else None


def _check_declared_shape(frames: np.ndarray, settings: Settings) -> None:
    if (channels := _declared_channels(settings)) not in (None, str(frames.shape[1])):
        raise ValueError(f"it has {frames.shape[1]} channels, but the header says {channels}")
    length = settings.get("serieslength")
    is_fixed = _is_on(settings, "equallength") and not _is_on(settings, "timestamps")
    if is_fixed and length and length[0].isdecimal() and int(length[0]) != len(frames):
        raise ValueError(f"it has {len(frames)} frames, but @seriesLength is {length[0]}")
