"""Price files."""

import pytest

from experiments.prices import read_prices


@pytest.mark.parametrize(
    "text",
    [
        "Date,Close\n2024-01-30,999.5\n2024-01-31,1001\n2024-02-01,1000.25\n",
        "Date,Close,Adj Close\n2024-01-30,1,999.5\n2024-01-31,1,1001\n2024-02-01,1,1000.25\n2024-02-02,null,null\n",
        '"A title, with a comma"\n\n"Date","DJIA"\n"1/30/1885","999.5"\n"1/31/1885","1001"\n"2/1/1885","1000.25"\n',
        'Date,Close/Last,Volume\n02/01/2024,"$1,000.25",5\n01/31/2024,"$1,001.00",5\n01/30/2024,$999.50,5\n',
        "Datum;Kurs\n01.02.2024;1.000,25\n31.01.2024;1.001\n30.01.2024;999,5\n",
        "2024-01-30,999.5\n2024-01-31,1001\n2024-02-01,1000.25\n",
        "999.5\n1001\n1000.25\n",
    ],
)
def test_closes_come_oldest_first(tmp_path, text):
    (tmp_path / "prices.csv").write_text(text)
    assert read_prices(tmp_path / "prices.csv").closes.tolist() == [999.5, 1001, 1000.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("Date,AAA,BBB\n2024-01-30,1,2\n", "--price_column"),
        ("Date,Volume\n2024-01-30,1\n", "--price_column"),
        ("Date,Close\n2024-01-30,1\n2024-01-31,closed\n", "line 3: 'closed' .* not a number"),
        ("Date,Close\n2024-01-30,1\n2024-01-31,0\n", "line 3: '0' .* not a positive price"),
        ("Date,Close\n2024-01-30,1\n2024-01-30,2\n", "line 3: .* appears twice"),
    ],
)
def test_errors_name_the_file(tmp_path, text, message):
    (tmp_path / "prices.csv").write_text(text)
    with pytest.raises(ValueError, match=f"prices.csv: .*{message}"):
        read_prices(tmp_path / "prices.csv")
