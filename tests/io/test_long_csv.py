"""CSV files with one row a frame, as people and their programs save them."""

import gzip
import io
import re

import pandas as pd
import pytest

from ssl_seq.io import ReadOptions, read_sequences

HEADER = "sequence,label,time,x,y"
ROWS = ["a,wave,1,0.5,1200", "a,wave,2,-1.25,7", "a,wave,10,2.5,8", "b,,1,3.5,9", "b,,2,4.75,10"]
CLEAN = "\n".join([HEADER, *ROWS, ""])
EXPECTED = {"a": ("wave", [[0.5, 1200], [-1.25, 7], [2.5, 8]]), "b": (None, [[3.5, 9], [4.75, 10]])}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FRAME = pd.read_csv(io.StringIO(CLEAN))


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sequences(tmp_path / name, ReadOptions(**options))

    return read


def summary(corpus):
    return {
        name: (label, s.tolist()) for name, label, s in zip(corpus.ids, corpus.labels, corpus.sequences(), strict=True)
    }


def timed(*times):
    """One sequence whose x is each time's place in `times`, with the rows out of order."""
    rows = [f'a,"{time}",{x}' for x, time in enumerate(times)]
    return "\n".join(["sequence,time,x", *rows[1:], rows[0]])


SAVED_AGAIN = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "thousands points": EUROPEAN.replace("1200", "1.200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned with spaces": CLEAN.replace(",,", ",?,").replace(",", "   "),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "title": "The sequence export, 2024\n\n" + CLEAN,
    "padded title": "Gestures,,,,\nSequence,12,,,\n" + CLEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "comment": CLEAN.replace("b,,1", "# second session\nb,,1"),
    "header case and padding": CLEAN.replace("sequence,label,time", "Sequence, LABEL ,Time (s)"),
    "spaces after commas": CLEAN.replace(",", ", ").replace("wave", '"wave"'),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "trailing commas": CLEAN.replace("\n", ",\n"),
    "trailing commas below the header": "\n".join([HEADER, *(row + "," for row in ROWS)]),
    "header repeated": "\n".join([HEADER, *ROWS[:3], HEADER, *ROWS[3:]]),
    "interleaved": "\n".join([HEADER, *(ROWS[row] for row in (0, 3, 1, 4, 2))]),
    "out of time order": "\n".join([HEADER, *(ROWS[row] for row in (2, 4, 0, 3, 1))]),
    "pandas index": FRAME.to_csv(),
    "pandas index, saved twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "pandas reset_index": FRAME.reset_index().to_csv(index=False),
    "R write.csv": "\n".join(['"",' + HEADER, *(f'"{n + 1}",{row}' for n, row in enumerate(ROWS))]),
    "R write.table": "\n".join([HEADER, *(f'"{n + 1}",{row}' for n, row in enumerate(ROWS))]),
    "label on the first row only": CLEAN.replace("wave,2", ",2").replace("wave,10", ",10"),
    "empty last label left off": FRAME[["sequence", "x", "y", "label"]].to_csv(index=False).replace(",\n", "\n"),
    "question mark": CLEAN.replace("b,,", "b,?,"),
    "signs and exponents": CLEAN.replace("-1.25", "−1.25").replace("1200", "+1.2E3"),
}


@pytest.mark.parametrize("way", SAVED_AGAIN)
def test_a_file_saved_another_way_gives_the_clean_result(read, way):
    corpus = read(SAVED_AGAIN[way])
    assert summary(corpus) == EXPECTED
    assert corpus.channels == ("x", "y")


def test_gzip_tsv_and_parquet(read):
    assert summary(read(gzip.compress(CLEAN.encode()), "data.CSV.gz")) == EXPECTED
    assert summary(read(CLEAN.replace(",", "\t"), "data.tsv")) == EXPECTED
    shuffled = FRAME.astype({"sequence": "category"}).iloc[[2, 4, 0, 3, 1]]
    assert summary(read(shuffled.to_parquet(), "data.parquet")) == EXPECTED


def test_options_name_the_columns(read):
    text = CLEAN.replace(HEADER, "trial,gesture,t,x,y")
    corpus = read(text, sequence_column="trial", label_column="gesture", time_column="t", channels=("y",))
    assert summary(corpus) == {"a": ("wave", [[1200], [7], [8]]), "b": (None, [[9], [10]])}


def test_a_column_of_words_is_left_out_with_a_warning(read):
    with pytest.warns(UserWarning, match="column 'subject' holds text"):
        assert summary(read(FRAME.assign(subject="s01").to_csv(index=False))) == EXPECTED


def test_a_remark_of_several_lines_keeps_the_lines_numbered(read):
    text = 'sequence;x;note\na;1;"one\ntwo"\na;high;"one\ntwo"\n'
    with pytest.raises(ValueError, match="line 4: 'high'"):
        read(text, channels=("x",))


def test_a_number_far_down_shows_the_decimal_mark(read):
    assert read("sequence;x\n" + "a;1,234\n" * 500 + "a;0,5\n").frames[0, 0] == 1.234


def test_a_finger_named_index_is_a_channel(read):
    assert read("index,thumb,sequence\n4,1,a\n9,2,a\n").channels == ("index", "thumb")


def test_ids_and_labels_are_kept_as_typed(read):
    ids, labels = ["007", "7", "7.0", "NA", "?"], ["A", "a", "Na", "None", "-1"]
    corpus = read(pd.DataFrame({"sequence": ids, "label": labels, "x": 1}).to_csv(index=False))
    assert (corpus.ids.tolist(), corpus.labels.tolist()) == (ids, labels)


def test_a_label_named_like_a_column_is_not_taken_for_the_header(read):
    assert read(FRAME.replace("wave", "time").to_csv()).labels.tolist() == ["time", None]


def test_an_accent_is_one_label_however_it_is_stored(read):
    assert read("sequence,label,x\na,cafe\u0301,1\nb,caf\xe9,1\n").labels.tolist() == ["caf\xe9"] * 2


@pytest.mark.parametrize("gap", ["", "NA", "NaN", "?", "#N/A", " null "])
def test_a_missing_value_is_interpolated(read, gap):
    assert read(f"sequence,x\na,1\na,{gap}\na,4\n").frames[:, 0].tolist() == [1, 2.5, 4]


@pytest.mark.parametrize(
    "times",
    [
        ("-1", "9", "10"),
        ("0,5", "9,25", "10"),
        ("1700000000000000001", "1700000000000000002", "1700000000000000003"),
        ("2023-12-31", "2024-01-02", "2024-02-01"),
        ("2024-01-01T12:00:00+02:00", "2024-01-01T11:00:00Z", "2024-01-01T07:00:00-05:00"),
        ("2024/1/2 9:00", "2024/1/2 10:00", "2024/1/10 8:00"),
        ("31.12.2023", "02.01.2024", "01.02.2024"),
        ("12/31/23 11:00 PM", "1/2/24 9:00 AM", "1/2/24 1:00 PM"),
        ("01/02/2024", "01/03/2024", "01/04/2024"),
        ("Dec 31, 2023", "Jan 2, 2024", "Feb 1, 2024"),
        ("9:59:59.5", "10:00:00", "10:00:00.25"),
        ("11:59 AM", "12:01 PM", "1:00 PM"),
        ("00:59.5", "01:00.0", "10:00.0"),
        ("0 days 00:00:09", "0 days 00:00:10", "1 days 00:00:00"),
    ],
)
def test_rows_are_sorted_by_time(read, times):
    assert read(timed(*times)).frames[:, 0].tolist() == [0, 1, 2]


def test_equal_times_keep_the_order_of_a_sorted_sequence(read):
    text = "sequence,time,x\na,1,0\nb,2,4\na,1,1\nb,1,3\na,2,2\n"
    assert read(text).frames[:, 0].tolist() == [0, 1, 2, 3, 4]


def test_options_settle_what_is_ambiguous(read):
    assert read(timed("02/01/2024", "01/02/2024"), time_format="%d/%m/%Y").frames[:, 0].tolist() == [0, 1]
    assert read("sequence;x\na;1,234\n", decimal=",").frames.item() == 1.234
    assert read("sequence;x\na;1,234\n", decimal=".").frames.item() == 1234
    assert summary(read(CLEAN.encode("utf-16"), encoding="utf-16")) == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "it is empty"),
        (HEADER + "\n,,,,\n", "a header but no rows"),
        ("\n".join(ROWS), "no column 'sequence'; add a header row"),
        (CLEAN.replace("sequence", "trial"), "--sequence_column .the columns are trial, label"),
        (CLEAN.replace("x,y", "x,x"), "2 channels are named 'x'"),
        (CLEAN.replace("x,y", "x,"), "line 2 has a value in column 5, which has no name"),
        ("title\n\n" + CLEAN.replace("b,,1,3.5", "\nb,,1,high"), "line 8: 'high' in column 'x' is not a number"),
        (CLEAN.replace("3.5", "inf"), "sequence b has an infinite value in channel 'x'"),
        (CLEAN.replace("wave,10", "tap,10"), "sequence a has two labels: 'wave' on line 2 and 'tap' on line 4"),
        (CLEAN.replace("a,wave,2", ",wave,2"), "line 3 has no sequence id"),
        (CLEAN.replace("wave,2", "wave,"), "line 3 has no time"),
        (CLEAN[:-6], "line 6: expected 5 cells, found 4"),
        (CLEAN.replace(".", ","), "line 2: expected 5 cells, found 6"),
        ('sequence,x,label\na,1,"wave\nb,2,tap\n', "line 2 has a quote that is not closed"),
        ('sequence,x,label\na,1,wave\nb,2,"tap', "line 3 has a quote that is not closed"),
        ('sequence,x,label\na,1,"wave\nb,2,tap"\n', "line 2: .* spans lines"),
        (CLEAN + "Total,,16,10,1234\n", "line 7 looks like a summary row"),
        ("sequence;x\na;7\na;1,234\n", "line 3: '1,234' .* --decimal"),
        ("sequence;x\na;7\na;1.234\n", "line 3: '1.234' .* --decimal"),
        ("sequence;x\na;0,5\na;1.5\n", "line 3: '1.5' .* does not fit the decimal mark ','"),
        (timed("02/01/2024", "01/02/2024"), "day-first or month-first.*--time_format"),
        (timed("2024-01-01", "soon"), "line 2: 'soon' .* is not a number, date"),
        (timed("12/31/68", "12/31/69"), "two-digit year"),
        (timed("00:00:01", "23:59:59"), "past midnight"),
        (timed(1, 2, 2), "repeats a time"),
        (CLEAN.replace("wave", "café").encode("cp1252"), "line 2 is not utf-8 text.*--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
    ],
)
def test_errors_name_the_file_the_place_and_the_cause(read, content, message):
    with pytest.raises(ValueError, match=f"data.csv: .*({message})") as error:
        read(content)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("data.csv.gz", gzip.compress(CLEAN.encode())[:-12], "ended before"),
        ("data.csv.gz", CLEAN, "Not a gzipped file"),
        ("data.parquet", CLEAN, "not a Parquet file"),
        ("data.npz", CLEAN, "not an .npz archive"),
        ("data.xlsx", CLEAN, "save the sheet as CSV"),
        ("data.json", CLEAN, "pass --format"),
    ],
    ids=range(6),
)
def test_damaged_and_foreign_files(read, name, content, message):
    with pytest.raises(ValueError, match=f"{name}: .*{message}"):
        read(content, name)


def test_a_missing_file(tmp_path):
    with pytest.raises(ValueError, match="absent.csv: No such file"):
        read_sequences(tmp_path / "absent.csv")
