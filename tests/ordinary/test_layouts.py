"""Arrays and tables, in the layouts that other tools use."""

import uuid
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from ssl_seq.estimators import SequenceClassifier
from ssl_seq.io import ReadOptions, as_corpus, read_sequences
from tests.table_support import (
    FIT,
    NAMES,
    TEST,
    TEST_TRUTH,
    TRUTH,
    X,
    assert_is_the_clean_model,
    assert_refused,
    few_names,
    hmm,
    long_table,
    predictions,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*(not used|units)")
SERIES = np.sin(np.linspace(0, 6, 150) + TRUTH[:, None]) + np.random.default_rng(0).normal(0, 0.3, (60, 150))
FRAMES = [np.arange(len(x)) for x in X]
TIMED = long_table(X, few_names(), time=FRAMES)


def assert_holds(corpus, sequences):
    assert corpus.lengths.tolist() == list(map(len, sequences))
    np.testing.assert_allclose(corpus.frames, np.concatenate(sequences).reshape(len(corpus.frames), -1))


def read(table, name="a.csv", **options):
    table.to_csv(name, index=False, sep="\t" if name.endswith("tsv") else ",")
    return read_sequences(name, ReadOptions(**options))


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("wrap", [np.asarray, list])
def test_aeons_arrays_need_their_time_axis(wrap):
    panel = wrap(SERIES[:, None])
    with pytest.raises(ValueError, match="1 frames of 150 channels; pass time_axis=2"):
        hmm().fit(panel, TRUTH)
    hmm(time_axis=2).fit(panel, TRUTH).save("m")
    expected = hmm().fit(SERIES, TRUTH).predict_proba(SERIES)
    np.testing.assert_array_equal(SequenceClassifier.load("m").predict_proba(panel), expected)
    assert hmm(time_axis=1, covariance="diagonal").fit(panel, TRUTH).score(panel, TRUTH) == 1


def test_channels_first_in_uneven_lists_archives_and_folders(command):
    with pytest.raises(ValueError, match="unless time_axis is 2"):
        hmm().fit([x.T for x in X], TRUTH)
    assert hmm(time_axis=2).fit([x.T for x in X], TRUTH).score([x.T for x in TEST], TEST_TRUTH) > 0.9
    np.savez("a.npz", X=SERIES[:, None], y=TRUTH)
    for row in range(6):
        Path(f"folder/{TRUTH[row]}").mkdir(parents=True, exist_ok=True)
        np.save(f"folder/{TRUTH[row]}/{row}.npy", SERIES[row, None])
        Path(f"rows/{TRUTH[row]}").mkdir(parents=True, exist_ok=True)
        np.savetxt(f"rows/{TRUTH[row]}/{row}.csv", SERIES[row, None], delimiter=",")
    for name in "rows", "folder", "a.npz":
        assert_refused(command(FIT + name), "--time_axis 2")
        assert "Lengths: 150 frames" in command(f"{FIT}{name} --time_axis 2")[2]
    assert predictions(command("predict --model m --input a.npz")).label.tolist() == list(map(str, TRUTH))


@pytest.mark.parametrize("names", [["case", "timepoint"], ["instances", "timepoints"], [None, None]])
def test_a_frame_indexed_by_case_and_time(names):
    panel = pd.concat(dict(enumerate(map(pd.DataFrame, X))), names=names)
    assert_holds(as_corpus(panel), X)
    assert_holds(as_corpus(panel.sort_index(level=1)), X)
    assert_is_the_clean_model(hmm().fit(panel, pd.Series(few_names())))


def test_one_bare_column_is_not_many_sequences():
    model, column = hmm().fit(SERIES, TRUTH), SERIES[0][:, None]
    for bare in column, column.tolist(), pd.DataFrame({"x": SERIES[0]}):
        with pytest.raises(ValueError, match=r"in a list: \[X\]"):
            model.predict(bare)
    assert model.predict([column]).tolist() == [0]
    assert len(hmm().fit(SERIES[:, :1], TRUTH).predict(column)) == 150
    with pytest.raises(ValueError, match="single sequence in a list"):
        hmm().fit(X, TRUTH).predict(X[0])


def wide(stem="t", **columns):
    return pd.concat([pd.DataFrame(columns), pd.DataFrame(SERIES).add_prefix(stem)], axis=1)


IDS = [f"s{n}" for n in range(60)]
WIDE = {
    "id": wide(id=IDS, label=few_names()),
    "numeric id": wide("V", ID=np.arange(60) + 100, label=few_names()),
    "sequence": wide("x_", sequence=IDS, label=few_names()),
    "no id": wide("", label=few_names()),
    "subject": wide("V", id=IDS, subject=np.arange(60) // 6, label=few_names()),
    "sorted as text": wide(id=IDS, label=few_names()).sort_index(axis=1),
    "backward": wide(id=IDS, label=few_names()).iloc[:, ::-1],
    "lags": wide(id=IDS, label=few_names()).set_axis(["id", "label", *(f"t-{n}" for n in range(150, 0, -1))], axis=1),
    "dates": wide(id=IDS, label=few_names()).set_axis(
        ["id", "label", *pd.date_range("2024-01-01", periods=150).astype(str)], axis=1
    ),
}


@pytest.mark.parametrize("way", WIDE)
def test_a_wide_table_has_one_series_a_row(way):
    for corpus in read(WIDE[way]), read(WIDE[way], "a.tsv"), as_corpus(WIDE[way]):
        assert_holds(corpus, SERIES)
        assert corpus.labels.tolist() == few_names().tolist()


def test_wide_tables_through_the_commands(command):
    WIDE["id"].to_csv("a.csv", index=False)
    WIDE["id"][7:8].drop(columns="label").to_csv("one.csv", index=False)
    for flags in "", " --sequence_column id":
        assert "Lengths: 150 frames\nChannels: 1\n" in command(FIT + "a.csv" + flags)[2]
        assert predictions(command("predict --model m --input one.csv")).values[0, :2].tolist() == ["s7", "tap"]


def test_wide_tables_with_several_channels_uneven_rows_or_thousands_of_columns():
    parts = [pd.DataFrame([pd.Series(x[:, at]) for x in X]).add_prefix(f"{name}_") for at, name in enumerate("xy")]
    corpus = read(pd.concat([pd.DataFrame({"id": IDS}), *parts], axis=1))
    assert_holds(corpus, X)
    assert corpus.channels == ("x", "y")
    long = np.tile(SERIES[:3], 30)
    assert_holds(read(pd.DataFrame(long).add_prefix("t").assign(label=list("abc"))), long)


def test_a_long_table_with_numbered_channels_is_not_taken_for_a_wide_one():
    table = wide("mfcc_", row_id=range(60), trial=np.arange(60) // 10)
    with pytest.raises(ValueError, match="--sequence_column.*--layout wide"):
        read(table)
    assert read(table, sequence_column="trial").frames.shape == (60, 150)
    assert_holds(read(table, layout="wide"), SERIES)


@pytest.mark.parametrize("names", [{"x": "x", "y": "y"}, {"x": 0, "y": 1}])
@pytest.mark.parametrize("order", [["sequence", "time"], ["channel"]])
def test_a_melted_table_is_refused_and_its_remedy_works(command, names, order):
    melted = TIMED.rename(columns=names).melt(["sequence", "label", "time"], var_name="channel")
    melted.assign(sequence=melted.sequence.str[1:].astype(int)).sort_values(order, kind="stable").to_csv("a.csv")
    for flags in "", " --channels value":
        assert_refused(command(FIT + "a.csv" + flags), "--channel_column channel")
    assert command(FIT + "a.csv --channel_column channel")[0] == 0
    assert_is_the_clean_model("m")
    assert len(predictions(command("predict --model m --input a.csv"))) == 60


def test_text_that_varies_within_a_sequence_is_not_dropped_in_passing(command):
    long_table(X, few_names(), phase=[np.where(x > 3, "late", "early") for x in FRAMES]).to_csv("a.csv", index=False)
    assert_refused(command(FIT + "a.csv"), "'phase'", "--channels")
    assert command(FIT + "a.csv --channels x,y")[0] == 0
    assert_is_the_clean_model("m")
    assert len(predictions(command("predict --model m --input a.csv"))) == 60


@pytest.mark.parametrize("name", ["subject", "rig"])
@pytest.mark.parametrize("times", [{}, {"time": FRAMES}])
def test_ids_that_restart_for_each_subject(command, name, times):
    columns = {name: np.arange(60) // 20 + 1, "sequence": np.arange(60) % 20 + 1}
    long_table(X, few_names(), **columns, **times).to_csv("a.csv", index=False)
    assert_refused(command(FIT + "a.csv"), f"--sequence_column {name},sequence")
    assert command(f"{FIT}a.csv --sequence_column {name},sequence")[0] == 0
    assert_is_the_clean_model("m")
    assert predictions(command("predict --model m --input a.csv")).sequence[20] == "2/1"
    assert_holds(read_sequences("a.csv", ReadOptions(sequence_column=[name, "sequence"])), X)


def test_restarting_ids_are_noticed_when_sorted_by_id_and_interleaved_rows_are_not():
    with pytest.raises(ValueError, match="--sequence_column subject,sequence"):
        read(long_table(X, subject=np.arange(60) % 3, sequence=np.arange(60) // 3))
    in_packets = TIMED.assign(subject=7).iloc[np.argsort(TIMED.time // 4, kind="stable")]
    assert_holds(read(in_packets), X)


BOOKKEEPING = {
    "subject": TRUTH + 1,
    "target": np.where(few_names().astype(bool), TRUTH, np.nan),
    "label_id": TRUTH,
    "t": [n + frames / 50 for n, frames in enumerate(FRAMES)],
    "time_ms": [1000 * n + 20 * frames + frames % 3 for n, frames in enumerate(FRAMES)],
    "counter": [100 * n + frames for n, frames in enumerate(FRAMES)],
    "datetime": [pd.to_datetime(frames, unit="s") for frames in FRAMES],
    "recorded": [f"2024-01-0{label + 1}" for label in TRUTH],
}


@pytest.mark.parametrize("name", BOOKKEEPING)
def test_a_column_that_keeps_the_books_is_no_channel(command, name):
    table = long_table(X, few_names(), **{name: BOOKKEEPING[name]})
    table.to_csv("a.csv", index=False)
    summary = command(FIT + "a.csv")[2]
    assert "Channels: x, y\n" in summary
    assert f"column {name!r}" in summary or name == "datetime"
    assert_is_the_clean_model("m")
    assert_is_the_clean_model(hmm().fit(table))
    assert_is_the_clean_model(hmm().fit([part for _, part in table.groupby("sequence", sort=False)]))


def test_bookkeeping_in_a_folder_and_channels_that_only_look_like_it():
    Path("folder").mkdir()
    for n, x in enumerate(X[:5]):
        np.savetxt(f"folder/{n}.csv", np.c_[FRAMES[n], x], delimiter=",")
    assert_holds(read_sequences("folder"), X[:5])
    lookalikes = {"t": [np.cos(x) for x in FRAMES], "distance": [x**2 for x in FRAMES], "on": [x > 9 for x in FRAMES]}
    assert as_corpus(long_table(X, **lookalikes)).channels == ("x", "y", "t", "distance", "on")


def test_a_model_keeps_a_channel_that_is_named_or_happens_to_be_flat(command):
    long_table(X, few_names(), age=TRUTH).to_csv("a.csv", index=False)
    assert "Channels: x, y, age\n" in command(FIT + "a.csv --channels x,y,age")[2]
    assert predictions(command("predict --model m --input a.csv")).label.tolist() == NAMES[TRUTH].tolist()
    flat = [TEST[0] * [1, 0]]
    for model in hmm().fit(X, TRUTH), hmm().fit(long_table(X, TRUTH)):
        np.testing.assert_array_equal(model.predict_proba(read(long_table(flat))), model.predict_proba(flat))


def one_sequence(times, name="time"):
    return pd.DataFrame({"sequence": "a", name: times, "x": np.cos(np.arange(len(times)))})


@pytest.mark.parametrize(
    "table",
    [
        one_sequence([65510, 65530, 14, 34]),
        one_sequence(np.arange(10_000) * 20 % 2**16),
        one_sequence((65_000 + np.arange(100) * 20) % 2**16, "time_ms"),
        one_sequence(pd.date_range("2024-10-27", periods=40, freq="7min", tz="Europe/Paris").tz_localize(None)),
    ],
    ids=["short", "three wraps", "time_ms", "daylight saving"],
)
def test_a_clock_that_goes_back_is_refused_and_its_remedy_works(table):
    with pytest.raises(ValueError, match="falls back.*--row_order file"):
        read(table)
    assert_holds(read(table, row_order="file"), [table.x])


def test_rows_in_any_other_disorder_are_sorted():
    table, random = one_sequence(range(200)), np.random.default_rng(0)
    swapped, blocks = np.r_[:50, 51, 50, 52:200], np.arange(200).reshape(20, 10)[random.permutation(20)].ravel()
    for rows in swapped, blocks, random.permutation(200), np.arange(200)[::-1]:
        assert_holds(read(table.iloc[rows]), [table.x])
    assert_holds(read(table.iloc[np.r_[100:200, :100]], row_order="time"), [table.x])
    short = long_table(list(random.normal(size=(300, 4, 1))), time=[np.arange(4)] * 300)
    assert_holds(
        as_corpus(short.sample(frac=1, random_state=0).sort_index(key=lambda x: x // 4)), short.x.values.reshape(-1, 4)
    )


@pytest.mark.parametrize("units", ["m/s2,1/s,,s,", "[g],[g],-,(ms),-", "g,deg,id,s,text", "-,-,,-,"])
def test_a_row_of_units(units):
    header, body = TIMED[["x", "y", "sequence", "time", "label"]].to_csv(index=False).split("\n", 1)
    Path("a.csv").write_text(f"{header}\n{units}\n{body}")
    assert_holds(read_sequences("a.csv"), X)
    assert_holds(as_corpus(pd.read_csv("a.csv")), X)


def test_a_row_of_units_in_a_folder():
    Path("folder").mkdir()
    Path("folder/1.csv").write_text("x,y\ng,g\n1,5\n3,4\n")
    assert read_sequences("folder").channels == ("x", "y")


def test_a_long_tsv_without_a_header_is_not_taken_for_the_archives():
    long_table(X)[["sequence", "x", "y"]].to_csv("a.tsv", sep="\t", header=False, index=False)
    with pytest.raises(ValueError, match="add a header row.*--format ucr"):
        read_sequences("a.tsv")


@pytest.mark.parametrize(
    ("header", "rows", "expected"),
    [
        ("@univariate true\n@targetlabel false", "1,2:\n3,4:", [[[1], [2]], [[3], [4]]]),
        ("@univariate false\n@dimension 2\n@targetlabel false", "1,2:3,4:", [[[1, 3], [2, 4]]]),
        ("@univariate false\n@classLabel false", "1,2:3,4:", [[[1, 3], [2, 4]]]),
    ],
    ids=["aeon", "aeon, two channels", "sktime"],
)
def test_unlabeled_ts_files(header, rows, expected):
    Path("a.ts").write_text(f"@problemName p\n@timestamps false\n{header}\n@data\n{rows}\n")
    assert [x.tolist() for x in read_sequences("a.ts").sequences()] == expected


def arff(last, rows):
    Path("a.arff").write_text(f"@relation r\n@attribute att1 numeric\n@attribute att2 real\n{last}\n@data\n{rows}\n")
    return read_sequences("a.arff")


@pytest.mark.parametrize(
    ("last", "rows"),
    [
        ("@attribute y numeric", "0,2,1\n3,4,2.0"),
        ("@attribute class {1,2} % two", "0,2,1 % first\n3,4,2%second"),
        ("@attribute kind string", "0,2,1 % first\n3,4,'2'"),
        ("@attribute\tclass\t{1, 2}", "0\t2\t1\n3 4,\t2"),
        ("@attribute class {1,2}", "0,2,1,{3}\n3,4,2 {0.5}"),
        ("@attribute class {1,2}", "{1 2}\n{0 3, 1 4, 2 2}, {2}"),
    ],
    ids=["numeric label", "comments", "comments after a string", "tabs", "weights", "sparse"],
)
def test_arff_as_weka_reads_it(last, rows):
    corpus = arff(last, rows)
    assert (corpus.frames[:, 0].tolist(), corpus.labels.tolist()) == ([0, 2, 3, 4], ["1", "2"])


def test_arff_weights_count_and_regression_is_refused():
    weighted = arff("@attribute class {a,b,c}", "0,2,a,{3}\n3,4,b\n5,6,c,{0}")
    assert (weighted.weights.tolist(), hmm().fit(weighted).classes_.tolist()) == ([3, 1, 0], ["a", "b"])
    assert arff("@attribute att3 numeric", "1,2,3").frames[:, 0].tolist() == [1, 2, 3]
    for name, rows in ("target", "1,2,0.5\n3,4,1"), ("age", "\n".join(f"1,2,{age}" for age in range(30))):
        with pytest.raises(ValueError, match="regression is not supported"):
            arff(f"@attribute {name} numeric", rows)


@pytest.mark.parametrize("kind", [pa.uuid(), pa.binary(16), pa.string_view()], ids=str)
def test_parquet_and_arrow_with_other_types_of_id_and_text(kind):
    ids = [uuid.UUID(int=2**127 + n) for n in range(60)]
    cells = [str(name) if kind == pa.string_view() else name.bytes for name in np.repeat(ids, list(map(len, X)))]
    table = pa.Table.from_pandas(TIMED.drop(columns="sequence")).append_column("sequence", pa.array(cells, kind))
    table = table.drop_columns("label").append_column("label", table["label"].cast(pa.string_view()))
    pyarrow.parquet.write_table(table, "a.parquet")
    for corpus in read_sequences("a.parquet"), as_corpus(table):
        assert_holds(corpus, X)
        assert (corpus.ids.tolist(), corpus.labels.tolist()) == (list(map(str, ids)), few_names().tolist())


def test_a_wide_tables_row_names_are_its_ids():
    for name in None, "recording":
        wide(label=few_names()).set_axis(IDS).rename_axis(name).to_csv("a.csv")
        assert read_sequences("a.csv").ids.tolist() == IDS


def test_many_columns_of_single_frames_are_refused_and_both_remedies_work():
    table = pd.DataFrame(SERIES[:, :26], columns=list("ABCDEFGHIJKLMNOPQRSTUVWXYZ")).assign(sequence=IDS)
    with pytest.raises(ValueError, match="one frame of 26 channels"):
        read(table)
    assert_holds(read(table, layout="wide"), SERIES[:, :26])
    assert_holds(read(table, layout="long"), SERIES[:, None, :26])


def test_data_frames_whose_rows_are_no_whole_sequences_are_not_read_so():
    for table in long_table(X, id=range(60)).drop(columns="sequence"), wide("ch", t=range(60)):
        with pytest.raises(ValueError, match="--sequence_column.*ReadOptions"):
            as_corpus(table)
    indexed = long_table(X, time=FRAMES, subject=np.arange(60) // 20, sequence=np.arange(60) % 20)
    with pytest.raises(ValueError, match="--sequence_column subject,sequence"):
        as_corpus(indexed.set_index(["subject", "sequence", "time"]))


def test_data_frames_with_two_levels_of_columns_or_series_in_their_cells():
    levels = pd.concat({"x": pd.DataFrame(SERIES), "y": pd.DataFrame(-SERIES)}, axis=1)
    assert_holds(as_corpus(levels), np.stack([SERIES, -SERIES], 2))
    nested = pd.DataFrame({"label": few_names(), "x": [x[:, 0] for x in X], "y": [pd.Series(x[:, 1]) for x in X]})
    assert_is_the_clean_model(hmm().fit(nested))
    dated = as_corpus([pd.Series(x, pd.date_range("2024", periods=150, freq="20ms")) for x in SERIES])
    np.testing.assert_allclose(dated.steps, 0.02)
