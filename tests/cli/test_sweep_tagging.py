import csv

import numpy as np
import pytest

from ssl_seq.cli.main import run
from ssl_seq.estimators import SequenceTagger
from ssl_seq.sweeps.subsets import draw_subsets
from tests.tagging_support import corpus

TRAIN, TAGS = corpus()
TEST, TEST_TAGS = corpus(20, seed=1)
TEST_TAGS[0][0] = "B-NEW"


@pytest.fixture
def files(tmp_path):
    for name, part in (("train", (TRAIN, TAGS)), ("test", (TEST, TEST_TAGS))):
        blocks = ["".join(f"{w} {t}\n" for w, t in zip(*pair, strict=True)) for pair in zip(*part, strict=True)]
        (tmp_path / f"{name}.conll").write_text("\n".join(blocks))
    return ["sweep", "--train", str(tmp_path / "train.conll"), "--test", str(tmp_path / "test.conll")]


def test_each_run_equals_a_fit_on_its_own_sentences(files, tmp_path):
    run([*files, "--methods=hmm", "--sentences=1", "--runs=3", "--nocurves", "--output", str(tmp_path / "out")])
    with open(tmp_path / "out/results.csv") as file:
        accuracies = [float(row["accuracy"]) for row in csv.DictReader(file)]
    alone = [
        SequenceTagger("hmm").fit(TRAIN, [tags if at in rows else None for at, tags in enumerate(TAGS)])
        for rows in draw_subsets(np.zeros(30, int), 1, 3)
    ]
    assert accuracies == pytest.approx([tagger.score(TEST, TEST_TAGS) for tagger in alone])
    assert len(set(accuracies)) > 1


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--labels_per_class=3", "--sentences"),
        ("--sentences=31", "only 30"),
        ("--covariance=full", "not an option"),
        ("--columns=word", "must be numbers"),
    ],
)
def test_refusals(files, flag, message):
    with pytest.raises(SystemExit, match=message):
        run([*files, flag])
