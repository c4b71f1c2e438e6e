"""Cuts rule-labelled chart patterns from a CSV of prices, and prints how many of each it finds.

python -m experiments.find_patterns --prices prices.csv --output patterns.npz
ssl-seq sweep --dataset patterns.npz
"""

import collections
import sys
from collections.abc import Sequence

import numpy as np
from absl import app, flags

from experiments.archives import save_corpus
from experiments.chart_finder import BANDWIDTHS, TOLERANCE, Occurrence, find_patterns
from experiments.prices import Prices, read_prices
from ssl_seq.datasets.charts import CHANNELS, PATTERNS, chart_frames
from ssl_seq.datasets.dataset import fixed_test_mask
from ssl_seq.io import ReadOptions, write_csv
from ssl_seq.io.corpus import make_corpus

_PRICES = flags.DEFINE_string("prices", None, "CSV of prices, one row a day; may be gzipped.", required=True)
_OUTPUT = flags.DEFINE_string("output", None, "The .npz data set to write. Without it, only the counts are printed.")
_CLASSES = flags.DEFINE_enum("classes", "8", ["4", "8"], "The classes of CP4 or of CP8.")
_BANDWIDTHS = flags.DEFINE_multi_float("bandwidth", BANDWIDTHS, "Smoothing, in days; repeat it for several scales.")
_TOLERANCE = flags.DEFINE_float("tolerance", TOLERANCE, "How far level points may differ, as a share of the height.")
_PRICE_COLUMN = flags.DEFINE_string("price_column", None, "By default the close, or the only column besides the date.")
_TIME_COLUMN = flags.DEFINE_string("time_column", None, "The column of dates.")
_TIME_FORMAT = flags.DEFINE_string("time_format", None, "strptime format of the dates, such as %d/%m/%Y.")
_DECIMAL = flags.DEFINE_string("decimal", None, "The decimal mark, where the numbers leave it open.")
_ENCODING = flags.DEFINE_string("encoding", "utf-8", "The file's encoding.")

_TEST_SHARE = 20 / 90  # As in the paper's sets.


def save_patterns(path: str, prices: Prices, found: Sequence[Occurrence]) -> None:
    """Writes a data set for `load_dataset`; a sequence's id is its first and last date."""
    sequences = [chart_frames(prices.closes[first : last + 1]) for first, last, _ in found]
    corpus = make_corpus(
        np.concatenate(sequences),
        [len(frames) for frames in sequences],
        labels=[pattern.label for _, _, pattern in found],
        ids=[f"{prices.dates[first]} to {prices.dates[last]}" for first, last, _ in found],
        channels=CHANNELS,
    )
    states = sorted({(pattern.label, pattern.states) for _, _, pattern in found})  # In the order of `classes`.
    is_test = fixed_test_mask(corpus.labels, _TEST_SHARE)
    save_corpus(path, corpus, is_test=is_test, states=np.array([count for _, count in states]))


def _find_and_report() -> None:
    if _OUTPUT.value and not _OUTPUT.value.endswith(".npz"):
        raise ValueError(f"--output must end in .npz, not {_OUTPUT.value!r}")
    options = ReadOptions(
        time_column=_TIME_COLUMN.value, time_format=_TIME_FORMAT.value, decimal=_DECIMAL.value, encoding=_ENCODING.value
    )
    prices = read_prices(_PRICES.value, _PRICE_COLUMN.value, options)
    wanted = PATTERNS[: int(_CLASSES.value)]
    found = [one for one in find_patterns(prices.closes, _BANDWIDTHS.value, _TOLERANCE.value) if one.pattern in wanted]
    counts = collections.Counter(one.pattern for one in found)
    write_csv(sys.stdout, ["pattern", "count"], [(pattern.label, counts[pattern]) for pattern in wanted])
    print(f"{len(found):,} rule-labelled patterns in {len(prices.closes):,} prices", file=sys.stderr)
    if _OUTPUT.value and not found:
        raise ValueError(f"{_PRICES.value}: no pattern was found, so {_OUTPUT.value} is not written")
    if _OUTPUT.value:
        save_patterns(_OUTPUT.value, prices, found)


def main(argv: Sequence[str]) -> None:
    if len(argv) > 1:
        raise app.UsageError(f"unexpected argument {argv[1]!r}")
    try:
        _find_and_report()
    except (ValueError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    app.run(main)
