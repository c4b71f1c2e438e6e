import gzip

import pytest

from ssl_seq.datasets.cantonese import load_cantonese
from ssl_seq.io.conll import ConllOptions, read_conll

CLEAN = "# # B-NP\n\u3000 SP O\ncafé NN I-NP\n\n? . O\nNA NN B-NP\n\n"
SENTENCES = [[("#", "#"), ("\u3000", "SP"), ("café", "NN")], [("?", "."), ("NA", "NN")]]
TAGS = [["B-NP", "O", "I-NP"], ["O", "B-NP"]]
REST = "\t_" * 6
CONLLU = (
    f"# text = del\n1-2\tdel\t_\t_{REST}\n1\tde\tde\tADP{REST}\n2\t#\tel\t_{REST}\n2.1\tes\t_\tAUX{REST}\n"
    f"3\t10 000\t_\tNUM{REST}\n\n1\t_\t_\t_{REST}\n"
)


@pytest.fixture
def read(tmp_path):
    def read(data, name="a.conll", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return read_conll(tmp_path / name, ConllOptions(**options))

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.rstrip("\n"),
        "\ufeff" + CLEAN,
        "-DOCSTART- -X- -X- O\n\n" + CLEAN.replace("\n\n?", "\n-DOCSTART-\n?"),
        "# sent_id = 1\n" + CLEAN,
        CLEAN.replace(" ", "\t").replace("\n\n", "\n\t\t\n\n"),
        CLEAN.replace(" ", "   ").replace("\n", " \n"),
        CLEAN.replace("é", "e\u0301"),
    ],
)
def test_no_token_is_lost_or_invented(read, text):
    file = read(text)
    assert (file.sentences, file.tags) == (SENTENCES, TAGS)


def test_gzip_and_encodings(read):
    assert read(gzip.compress(CLEAN.encode()), "a.conll.gz").tags == TAGS
    assert read(CLEAN.encode("euc_jp"), encoding="euc_jp").sentences == SENTENCES
    with pytest.raises(ValueError, match="a.conll: line 2 .*--encoding"):
        read(CLEAN.encode("euc_jp"))


def test_conllu_keeps_words_and_skips_ranges_and_empty_nodes(read):
    file = read(CONLLU, "a.conllu")
    assert file.sentences == [[("de",), ("#",), ("10 000",)], [("_",)]]
    assert file.tags == [["ADP", None, "NUM"], None]
    assert read(CONLLU, format="conllu", columns=(1, 3), tag_column=2).tags[0] == ["de", "el", None]


def test_unknown_tags_and_files_without_tags(read):
    assert read("a X\nb ?\n? ?\n\nc ?\n? ?\n").tags == [["X", None, "?"], None]
    assert read("a\tX\nb\t\n\nc\t\n").tags == [["X", None], None]
    assert read("a\nb\n", tagged=False).sentences == [[("a",), ("b",)]]


def test_the_input_comes_back_with_one_more_column(read):
    assert read("-DOCSTART- O\n\na X \nb Y\n").with_column([["1", "2"]]) == "-DOCSTART- O\n\na X 1\nb Y 2\n"
    assert read("a    X\nbcd  Y\n").with_column([["1", "2"]]) == "a    X 1\nbcd  Y 2\n"
    lines = read(CONLLU, "a.conllu").with_column([[1, 2, 3], [4]]).split("\n")
    assert [line.count("\t") for line in lines] == [0, 9, 10, 10, 9, 10, 0, 10, 0]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("a X O\n\nb O\n", {}, "a.conll: line 3 has 2 columns, but line 1 has 3"),
        ("\n\n", {}, "no tokens"),
        ("a,X\nb,Y\n", {}, "one column"),
        (CLEAN, {"tag_column": 3}, "--tag_column names column 3"),
        (CLEAN, {"columns": (0, 2)}, "column 2 holds the tags"),
        (CLEAN, {"format": "conllu"}, "line 2 has 1 tab-separated columns"),
        (CONLLU.replace("\n\n", "\n"), {"format": "conllu"}, "line 7 has the id '1' where word 4 is due"),
    ],
)
def test_refusals_name_the_place(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)


def test_the_embedded_corpus_is_whole():
    train, test = load_cantonese()
    assert (len(train.sentences), len(test.sentences)) == (12392, 3770)
    assert sum(map(len, train.tags + test.tags)) == 153656


def test_japanese_ideographic_spaces_are_tokens(corpora):
    file = read_conll(corpora / "tagging/crfpp/JapaneseNE/train.data", ConllOptions(encoding="euc_jp"))
    assert sum(map(len, file.sentences)) == 4988 - 216
