"""The formats with one line, one array or one file per sequence."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments.archives import save_corpus
from ssl_seq.io import ReadOptions, read_sequences
from ssl_seq.io.corpus import make_corpus

SAMPLES = Path(__file__).parents[3] / "shared" / "data" / "formats"
TS = "# A comment\n@problemName p\n@timeStamps false\n@classLabel true A -1\n@data\n"
TIMED_TS = TS.replace("false", "true")
ARFF = "% A comment\n@RELATION r\n@attribute t0 numeric\n@attribute 't 1' REAL\n@attribute class {a, 'b, c'}\n@data\n"
BAG_ARFF = ARFF.replace("r\n", "r\n@attribute bag relational\n").replace("REAL\n", "REAL\n@end bag\n")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    return folder / next(iter(files))


def summary(corpus):
    """Each sequence's label and channels."""
    return [(label, frames.T.tolist()) for label, frames in zip(corpus.labels, corpus.sequences(), strict=True)]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.ts",
            TS + "+1,?,3e0:-4,-5E-1,.5:A\n# Another\n7:8:-1\r\n1:2:?\n\n",
            [("A", [[1, 2, 3], [-4, -0.5, 0.5]]), ("-1", [[7], [8]]), (None, [[1], [2]])],
        ),
        ("a.ts.gz", "@classLabel false\n@data\n1,2:3,4\n", [(None, [[1, 2], [3, 4]])]),
        ("a.ts", TIMED_TS + "(10,3),(0,1),(9,?):(0,-1),(9,2e1):A", [("A", [[1, 2, 3], [-1, 20, 20]])]),
        ("a.ts", TIMED_TS + "(2007-01-01 00:01:00,2),(2007-01-01 00:00:00,1):A", [("A", [[1, 2]])]),
        ("a.arff", ARFF + "1,2,a\n3, ?, 'b, c'\n4,5,?\n", [("a", [[1, 2]]), ("b, c", [[3]]), (None, [[4, 5]])]),
        ("a.arff", BAG_ARFF + "'1,2\\n3,4',a\n\"5,?\\n6,?\",a", [("a", [[1, 2], [3, 4]]), ("a", [[5], [6]])]),
        ("a.arff", "@relation r\n@attribute t numeric\n@attribute target numeric\n@data\n5,1", [("1", [[5]])]),
        (
            "a.tsv",
            "-1\t1\tNaN\t3\n2\t4\tNaN\tNaN\n\t5\t6\t7\n",
            [("-1", [[1, 2, 3]]), ("2", [[4]]), (None, [[5, 6, 7]])],
        ),
    ],
)
def test_one_line_per_sequence(tmp_path, name, text, expected):
    assert summary(read_sequences(write(tmp_path, {name: text}))) == expected


def test_the_older_ucr_files(tmp_path):
    path = write(tmp_path, {"Old_TRAIN": "  2.0000000e+00  5.0e-01  -1.0e+00\n"})
    assert summary(read_sequences(path, ReadOptions(format="ucr"))) == [("2", [[0.5, -1]])]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.ts", "1,2:A\n", "line 1: expected a setting or @data"),
        ("a.ts", TS, "no sequences"),
        ("a.ts", TS + "1,x:A\n", "line 6: 'x' is not a number"),
        ("a.ts", TS + "1,2:3:A\n", "line 6: its channels differ in length"),
        ("a.ts", TS + "1:2:A\n1:A\n", "line 7: it has 1 channels, but the first has 2"),
        ("a.ts", TS + "1,2:3,4\n", "line 6: the label '3,4' is not among"),
        ("a.ts", "@dimensions 1\n@data\n1:2\n", "line 3: it has 2 channels, but the header says 1"),
        ("a.ts", "@equalLength true\n@seriesLength 3\n@data\n1,2\n", "line 4: it has 2 frames"),
        ("a.ts", "@targetLabel true\n@data\n1:2\n", "regression"),
        ("a.ts", TIMED_TS + "(0,1),2:A", "line 6: expected .time,value. pairs"),
        ("a.arff", ARFF + "1,2,3,a\n", "line 7: it has 4 values, but 3 attributes"),
        ("a.arff", ARFF + "1,2,z\n", "line 7: the label 'z' is not among"),
        ("a.arff", ARFF + "{3 1}\n", "line 7: a sparse row"),
        ("a.arff", BAG_ARFF + "'1,2\\n3", "line 9: it has a quote that is not closed"),
        ("a.tsv", "1\t2\t3\n1\t2\tx\n", "line 2: 'x' is not a number"),
        ("a.tsv", "1\t2\t3\n1\tNaN\tNaN\n", "line 2: the sequence has no values"),
        ("a.tsv", "1\t2\t3\n1\n", "line 2: the sequence has no values"),
        ("a.tsv", "label\t0\t1\n1\t2\t3\n", "line 1: it looks like a header"),
    ],
)
def test_errors_name_the_line(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read_sequences(write(tmp_path, {name: text}))


@pytest.mark.skipif(not SAMPLES.exists(), reason="needs the archives' sample files")
def test_the_archives_files_agree_with_numpy_and_each_other():
    table = np.loadtxt(SAMPLES / "GunPoint_TRAIN.tsv")
    expected = [(str(int(row[0])), [row[1:].tolist()]) for row in table]
    for suffix in ("ts", "arff", "tsv"):
        assert summary(read_sequences(SAMPLES / f"GunPoint_TRAIN.{suffix}")) == expected
    ts, arff = (read_sequences(SAMPLES / f"BasicMotions_TRAIN.{suffix}") for suffix in ("ts", "arff"))
    assert ts.frames.shape == (4000, 6)
    assert summary(ts) == summary(arff)


def test_npz_round_trip(tmp_path):
    corpus = make_corpus(np.arange(8.0).reshape(4, 2), [1, 2, 1], ["-1", None, "b"], ["007", "7", "x"], ["u", "v"])
    save_corpus(tmp_path / "a.npz", corpus)
    again = read_sequences(tmp_path / "a.npz")
    assert (summary(again), again.ids.tolist(), again.channels) == (summary(corpus), ["007", "7", "x"], ("u", "v"))


def test_npz_of_one_block(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.arange(4).reshape(2, 2, 1), y=[3.0, np.nan])
    assert summary(read_sequences(tmp_path / "a.npz")) == [("3", [[0, 1]]), (None, [[2, 3]])]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"data": [1.0]}, "expected the arrays 'frames' and 'lengths', or 'X'; found data"),
        ({"X": np.array([[1.0], None], object)}, "pickled objects"),
        ({"frames": [1.0, 2.0], "lengths": [3]}, "lengths add up to 3"),
        ({"frames": [1.0, 2.0], "lengths": [2, 0]}, "sequence 1 is empty"),
        ({"X": [[1.0]], "y": [0, 1]}, "'y' has shape"),
        ({"X": [[1.0]], "y": [1], "classes": ["a"]}, "'y' must index the 1 'classes'"),
    ],
)
def test_npz_errors(tmp_path, arrays, message):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(ValueError, match=f"a.npz: .*{message}"):
        read_sequences(tmp_path / "a.npz")


def test_a_folder_with_one_file_per_sequence(tmp_path):
    files = {
        "loose.v2.csv": "label,x,y\ntap,1,2\n",
        "unlabeled/1.csv.gz": "Recording 1\nDevice,watch\ny,x\n4,3\n",
        "wave/1.csv": "time,x,y\n2,7,8\n1,5,6\n",
        "wave/2.txt": "9 10\n11 12\n",
        "wave/3.csv": ",0,1\n0,0.5,1.5\n",
        "wave/.DS_Store": "",
        "README.md": "Gestures",
    }
    write(tmp_path, files)
    np.save(tmp_path / "wave" / "4.npy", [[13, 14]])
    corpus = read_sequences(tmp_path)
    assert corpus.ids.tolist() == ["loose.v2", "unlabeled/1", "wave/1", "wave/2", "wave/3", "wave/4"]
    assert summary(read_sequences(tmp_path, ReadOptions(sequence_column="trial"))) == summary(corpus)
    assert corpus.labels.tolist() == ["tap", None, "wave", "wave", "wave", "wave"]
    assert corpus.frames.tolist() == [[1, 2], [3, 4], [5, 6], [7, 8], [9, 10], [11, 12], [0.5, 1.5], [13, 14]]


@pytest.mark.parametrize("text", ["1.5\n2.5\n", "# x y\n1.5 0\n2.5 0\n", "1,5;0\n2,5;0\n", "NaN,0\n1.5,0\n2.5,0\n"])
def test_no_frame_is_taken_for_a_header_nor_a_decimal_comma_for_a_delimiter(tmp_path, text):
    write(tmp_path, {"a.csv": text})
    expected = [1.5] * ("NaN" in text) + [1.5, 2.5]
    assert read_sequences(tmp_path).frames[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"1.csv": "x\n1,5\n2\n2,5\n"}, "one number or two"),
        ({".hidden": ""}, "no sequence files"),
        ({"a/1.csv": "x\n1\n", "a/2.csv": "x\n1\n2\nhigh\n"}, "a/2.csv: line 4: 'high'"),
        ({"a/1.csv": "x\n1\n", "a/2.csv": "x,y\n1,2\n"}, "sequence a/2 has 2 channels, but sequence a/1 has 1"),
        ({"a/1.csv": "x\n1\n", "a/2.xlsx": ""}, "a/2.xlsx is not a sequence file"),
        ({"a/1.csv": "x\n1\n", "a/1.txt": "x\n1\n"}, "also the sequence a/1"),
        ({"a/1.csv": "label,x\nb,1\n"}, "says 'b', but its folder says 'a'"),
        ({"1.csv": "sequence,x\na,1\nb,2\n"}, "one sequence is expected"),
        ({"train/a/1.csv": "x\n1\n"}, "nested too deep"),
    ],
)
def test_folder_errors(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(ValueError, match=message):
        read_sequences(tmp_path)


def test_these_formats_load_no_heavy_library(tmp_path):
    files = {"a.ts": TS + "1,2:A\n", "a.arff": ARFF + "1,2,a\n", "a.tsv": "1\t5\t3\n"}
    write(tmp_path, files)
    np.savez(tmp_path / "a.npz", X=np.ones((2, 3)))
    code = (
        "import sys, ssl_seq.io; list(map(ssl_seq.io.read_sequences, sys.argv[1:]));"
        "sys.exit('pandas' in sys.modules or 'pyarrow' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, *tmp_path.iterdir()]).returncode == 0
