import bz2
import csv
import gzip
import io
import lzma
import pickle
import zipfile
from datetime import timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abm import InputError
from abm.core.observed.totals import find_totals
from abm.core.tables import TableSource, formats
from abm.core.tables import table as limits
from abm.core.tables.marks import same_but_for_spelling, to_number
from abm.core.tables.source import with_copies

NAMES, SEEN, PRICES = (
    ["Café, with a comma", 'Say "hi"', "NA"],
    [3121, 12, 1_000_000],
    [0.5, -2, 1234.25],
)
CLEAN = 'name,seen,price\n"Café, with a comma",3121,0.5\n"Say ""hi""",12,-2\nNA,1000000,1234.25\n'
BODY = CLEAN.partition("\n")[2]
STATED = "cp1250", "cp1254", "cp1257", "mac_roman"  # Latin letters that are not Western
SPELLINGS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title and empty rows": "Results, March\n\n,,\n" + CLEAN.replace("\nNA", "\n,,\n\nNA") + "\n\n",
    "header's case and spaces": " Name , SEEN,Price \n" + BODY,
    "header repeated": CLEAN.replace("\nNA", "\nname,seen,price\nNA"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "rows with more or fewer cells": CLEAN.replace("price", "price,note").replace("-2", "-2,x,, "),
    "spaces after separators": 'seen, name, price\n3121, "Café, with a comma", 0.5\n'
    '12, "Say ""hi""", -2\n1000000, NA, 1234.25',
    "quotes inside a bare cell": CLEAN.replace('"Say ""hi"""', 'Say "hi"'),
    "tabs": "name\tseen\tprice\nCafé, with a comma\t3,121\t0.5\n"
    'Say "hi"\t12\t-2\nNA\t1,000,000\t1,234.25',
    "german": "sep=;\nname;seen;price\nCafé, with a comma;3.121;0,5\n"
    'Say "hi";12;-2\nNA;1.000.000;1.234,25',
    "french": "name;seen;price\nCafé, with a comma;3\u202f121;0,50 €\n"
    'Say "hi";12;−2\nNA;1 000 000;1 234,25',
    "accounts": "name|seen|price\nCafé, with a comma|3121.0|50%\n"
    'Say "hi"|12|($2.00)\nNA|1e6|$1,234.25',
}


def read(path, *columns, **options):
    return TableSource(path=with_copies(path), **options).read(*columns)


def write(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return tmp_path / name


def assert_is_the_table(path, columns=("name", "seen", "price"), **options):
    table = read(path, *columns, **options)
    assert table.labels(columns[0])[0] == NAMES
    assert table.numbers(columns[1], whole=True).tolist() == SEEN
    assert table.numbers(columns[2]).tolist() == PRICES


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_table(tmp_path, spelling):
    assert_is_the_table(write(tmp_path, SPELLINGS[spelling]))


def test_parquet_and_workbooks(tmp_path):
    frame = pd.DataFrame({"name": NAMES, "seen": SEEN, "price": PRICES})
    frame.to_parquet(tmp_path / "t.parquet")
    assert_is_the_table(tmp_path / "t.parquet")
    assert_is_the_table(tmp_path / "t.parquet", (0, 1, 2))
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    data = book.create_sheet("Data")
    for row in [["A title"], [], list(frame), *frame.itertuples(index=False)]:
        data.append(row)
    book.save(tmp_path / "t.xlsx")
    assert_is_the_table(tmp_path / "t.xlsx")
    book.copy_worksheet(data)
    book.save(tmp_path / "two.xlsx")
    with pytest.raises(InputError, match="'Data', 'Data Copy'; name one"):
        read(tmp_path / "two.xlsx", "name")
    assert_is_the_table(tmp_path / "two.xlsx", sheet="Data")


def test_columns_by_position(tmp_path):
    assert_is_the_table(write(tmp_path, "A title\n\n" + BODY), (0, 1, 2))
    assert_is_the_table(write(tmp_path, CLEAN, "h.csv"), (0, 1, 2), header=True)
    with pytest.raises(InputError, match=r"row 1: .* set header = true"):
        read(tmp_path / "h.csv", 0, 1).numbers(1)
    with pytest.raises(InputError, match="no column 3; positions run from 0 to 2"):
        read(tmp_path / "h.csv", 0, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,x\n", "no rows below its header"),
        ("a,xx\n1,2", "no column 'x'; did you mean 'xx'"),
        ("a,X,X\n1,2,3", "2 columns named 'x'"),
        ("a,x\n1,2\n\n3,", "row 4: column 'x' is blank"),
        ("a,x\n1,2\n3", "row 3: column 'x' is blank"),
        ("a,x\n1,2\n3,n/a", "row 3: column 'x' holds 'n/a'"),
        ("a,x\n1,nan", "row 2"),
        ("a,x\n1,1e999", "row 2"),
        ("a,x\nHello, world,2", "row 2: has 3 cells"),
        ('a,x\n"open,1\nb,2\nc",3', "row 2: a quotation mark is left open"),
        ("a;x\n1;1.234", "ambiguous.*decimal"),
        ('a,x\n1,"1,234"', "ambiguous.*decimal"),
        ("a;x\n1;0,5\n2;0.5", "row"),
        ('a,x,b\n1,2,"open\n3,4,c\n5,6,d"', "row 2: a quotation mark is left open"),
        ('a,x,"b\n1,2,c\n3,4,d"\n5,6,e', "row 1: a quotation mark is left open"),
        ('a,x\r"open,1\rb,2\rc",3', "row 2: a quotation mark is left open"),
        ('a,x\n"two\nlines",1\nb,many', "row 3: column 'x' holds 'many'"),
        ("a,x,b\n1,2,c\n,,d", "row 3: column 'x' is blank"),
    ],
)
def test_a_bad_file_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"t\.csv.*{message}"):
        read(write(tmp_path, text), "a", "x").numbers("x")


@pytest.mark.parametrize("name", ["t.xlsx", "t.xls", "t.ods", "t.parquet", "t.csv.gz", "t.zip"])
def test_a_file_of_another_format_is_refused(tmp_path, name):
    with pytest.raises(InputError, match=f"cannot read {name} .* its extension fits"):
        read(write(tmp_path, CLEAN, name), "name")


def test_the_decimal_key_settles_an_ambiguity(tmp_path):
    path = write(tmp_path, "a;x\n1;1.234")
    assert [read(path, "x", decimal=mark).numbers("x")[0] for mark in ".,"] == [1.234, 1234]


def test_the_decimal_mark_may_show_only_far_down(tmp_path):
    top = "a;x\n" + "1;-2\n" * 150
    assert read(write(tmp_path, top + "1;-2,5"), "x").numbers("x")[-1] == -2.5
    with pytest.raises(InputError, match=r"row 152: .* ambiguous"):
        read(write(tmp_path, top + "1;-1.234", "u.csv"), "x").numbers("x")


@given(st.floats(-1e15, 1e15))
def test_numbers_survive_being_written(value):
    assert to_number(repr(value), ".") == value
    grouped = f"{value:,.3f}"
    german = grouped.translate(str.maketrans(",.", ".,"))
    assert to_number(grouped, ".") == to_number(german, ",") == float(f"{value:.3f}")


@given(
    st.lists(
        st.text('ab ,;|"é', min_size=1, max_size=8).map(lambda s: " ".join(s.split())).filter(bool),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(tmp_path_factory, names, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([("name", "n"), *((n, 1) for n in names)])
    found, codes = read(write(tmp_path_factory.mktemp("t"), text.getvalue()), "name", "n").labels(
        "name"
    )
    assert [found[code] for code in codes] == names


@pytest.mark.parametrize(
    "rows",
    [
        "a,1 b,2 *Total,3",
        "*,3 a,1 b,2",
        "a,1 Total.Wine,5 b,2 *Sum,8",
        "a,1 b,2 *Subtotal,3 c,4 d,5 *Subtotal,9 *Grand-total,12",
        "*North-total,3 a,1 b,2 *South-total,9 c,4 d,5",
        "a,1 ,2 *Total,3 c,4 d,5 *Total,9",
        "a,1.01 b,2 c,3 d,4 e,500 *Yhteensä,510",
        "a,1 b,2 c,3",
        "a,10 b,10 a,10 b,10 a,10 b,50 a,0",
        "a,1 Total,5 c,3",
        "a,1 All,1 b,0 All,0 a,1 All,0",
        "a,0 b,0 ,0 a,0",
        "a,1 b,-1 a,1 b,-1 a,1 b,1",
    ],
)
def test_totals_are_told_from_data(tmp_path, rows):
    text = "\n".join(["name,x", *rows.replace("*", "").split()])
    found = find_totals(read(write(tmp_path, text), "name", "x"), ["name"], ["x"])
    assert found.tolist() == [row.startswith("*") for row in rows.split()]


def test_labels_that_look_alike_are_one_and_near_ones_are_found(tmp_path):
    rows = ["caf\u00e9 a", "cafe\u0301\u00a0a", " caf\u00e9  a\u200b", "Caf\u00e9 \uff41."]
    labels, codes = read(write(tmp_path, "\n".join(["name", *rows])), "name").labels("name")
    assert codes.tolist() == [0, 0, 0, 1]
    assert same_but_for_spelling(labels) == tuple(labels)


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("BZ2", bz2), ("xz", lzma), ("zst", pa.Codec("zstd"))]
)
def test_compressed_files(tmp_path, suffix, module):
    packed = bytes(module.compress(CLEAN.encode()))
    assert_is_the_table(write(tmp_path, packed, f"t.csv.{suffix}"))


def test_a_zip_file_must_hold_one_table(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", CLEAN)
        archive.writestr("__MACOSX/._t.csv", "")
    assert_is_the_table(path)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("u.csv", CLEAN)
    with pytest.raises(InputError, match="holds 2 files"):
        read(path, "name")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-32"])
def test_what_excel_saves_is_read(tmp_path, encoding):
    text = "Name;Preis\r\nKontrolle;1.200,50 €\r\nGrüner Knopf;3,00 €\r\n"
    table = read(write(tmp_path, text.replace(" €", "").encode(encoding)), "name", "preis")
    assert table.labels("name")[0] == ["Kontrolle", "Grüner Knopf"]
    assert table.numbers("preis").tolist() == [1200.5, 3]
    assert any("read as cp1252" in note for note in table.notes) == (encoding == "cp1252")
    priced = write(tmp_path, text.encode(encoding), "u.csv")
    assert read(priced, "preis").numbers("preis").tolist() == [1200.5, 3]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Crème brûlée"),
        ("cp1252", "Señal pequeña"),
        ("cp1250", "Żółty przycisk"),
        ("cp1251", "Зелёная кнопка"),
        ("cp1253", "Πράσινο"),
        ("cp1254", "Yeşil düğme"),
        ("cp1255", "כפתור ירוק"),
        ("cp1257", "Žalias mygtukas ė"),
        ("cp932", "緑色の大きな購入ボタンです"),
        ("gbk", "绿色按钮"),
        ("cp949", "녹색 버튼"),
        ("cp1252", "Women’s"),
        ("mac_roman", "Grüner Knopf"),
    ],
)
def test_a_legacy_encoding_is_recognised_or_can_be_stated(tmp_path, encoding, name):
    path = write(tmp_path, f"name;n\nplain;1\n{name};2\n{name};3\n".encode(encoding))
    stated = read(path, "name", encoding=encoding)
    assert stated.labels("name")[0] == ["plain", name]
    assert not stated.notes
    assert read(path, "n").numbers("n").tolist() == [1, 2, 3]
    guessed = read(path, "name")
    assert "set encoding" in guessed.notes[0]
    assert encoding in STATED or guessed.labels("name")[0] == ["plain", name]


@pytest.mark.parametrize("name", ["Café", "don’t", "Größe", "Zoë", "A – B", "5 µg", "£3", "¥300"])
@pytest.mark.parametrize("rows", ["{},1\n" + "A,0\nB,1\n" * 5000, "{},1\nA,0\n" * 2000], ids=len)
def test_one_accent_in_a_long_file_is_western(tmp_path, name, rows):
    path = write(tmp_path, ("arm,reward\n" + rows.replace("{}", name)).encode("cp1252"))
    assert read(path, "arm").labels("arm")[0][0] == name


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_settles_the_encoding(tmp_path, encoding):
    assert_is_the_table(write(tmp_path, ("\ufeff" + CLEAN).encode(encoding)))


@pytest.mark.parametrize("amount", ["£3.50", "3,50 €"])
def test_a_currency_sign_alone_is_western(tmp_path, amount):
    assert read(write(tmp_path, f"a;x\nb;{amount}".encode("cp1252")), "x").numbers("x")[0] == 3.5


@pytest.mark.parametrize(("encoding", "name"), [("cp1252", "Café"), ("gbk", "绿色按钮")])
def test_exports_in_two_encodings_do_not_split_a_name(tmp_path, encoding, name):
    row = f"{name},1\n"
    path = write(tmp_path, b"name,n\n" + 3 * row.encode(encoding) + row.encode())
    with pytest.raises(InputError, match="in UTF-8, not in"):
        read(path, "name")
    with pytest.raises(InputError, match=f"row 5: .* '{name}' in UTF-8, not in {encoding}"):
        read(path, "name", encoding=encoding)


def test_a_binary_workbook():
    assert_is_the_table(Path(__file__).with_name("table.xlsb"))


@pytest.mark.parametrize("library", [pd, pl])
def test_a_dataframe_is_read_as_a_file_is(library):
    columns = {"name": NAMES, "seen": SEEN, "price": PRICES, "tags": [[1], [], [2, 3]]}
    assert_is_the_table(library.DataFrame(columns))
    assert_is_the_table(library.DataFrame(columns), (0, 1, 2))
    same, other = (with_copies(library.DataFrame(columns | x)) for x in ({}, {"seen": [1, 2, 3]}))
    assert with_copies(library.DataFrame(columns)) == same != other
    assert len(pickle.dumps(same)) < 200


def test_a_dataframes_index_types_and_gaps():
    frame = pd.DataFrame({"name": pd.Categorical(NAMES), "seen": pd.array(SEEN, "Int64")})
    assert_is_the_table(frame.assign(price=[0.5, "-2", 1234.25]).set_index("name"))
    with pytest.raises(InputError, match="the DataFrame, row 1: column 'x' is blank"):
        read(pd.DataFrame({"a": 1, "x": [1, None]}), "x").numbers("x")


@pytest.mark.parametrize("dtype", ["datetime64[s]", "double[pyarrow]", "Int64", "category"])
def test_a_gap_of_any_type_is_blank(dtype):
    table = read(pd.DataFrame({"a": 1, "x": pd.Series([1, None]).astype(dtype)}), "x")
    assert table.labels("x", blanks=True)[0][1] == ""


def test_a_time_past_pythons_last_is_read(tmp_path):
    times = pa.array([253402300799 * 10**6], pa.timestamp("us", "Europe/Berlin"))
    pyarrow.parquet.write_table(pa.table({"t": times, "x": [1]}), tmp_path / "t.parquet")
    assert len(read(tmp_path / "t.parquet", "t", "x").labels("t")[0]) == 1


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_duration_names_a_row_as_a_spreadsheet_shows_it(tmp_path, unit):
    waits = pa.array([timedelta(hours=1), timedelta(days=2)], pa.duration(unit))
    pyarrow.parquet.write_table(pa.table({"x": waits}), tmp_path / "t.parquet")
    book = workbook(tmp_path / "t.xlsx", {"B2": timedelta(hours=1), "B3": timedelta(days=2)})
    for path in book, tmp_path / "t.parquet":
        assert read(path, "x").labels("x")[0] == ["1:00:00", "2 days, 0:00:00"]


def workbook(path, cells):
    book = openpyxl.Workbook()
    for place, value in {"A1": "a", "B1": "x", "A2": "b", "B2": 1.234, **cells}.items():
        book.active[place] = value
    book.save(path)
    return path


def test_a_short_row_above_a_sheets_header_is_a_title(tmp_path):
    cells = {"B2": "x", "C2": "y", "A3": "c", "B3": 1, "C3": 2}
    table = read(workbook(tmp_path / "t.xlsx", cells), 0, 2, header=True)
    assert table.numbers(2).tolist() == [2]


def test_a_workbooks_cells(tmp_path):
    path = workbook(tmp_path / "t.xlsx", {"B3": "2,5", "C2": "=1+1"})
    assert read(path, "x").numbers("x").tolist() == [1.234, 2.5]
    with pytest.raises(InputError, match="row 3: column 'x' has a formula with no stored value"):
        read(workbook(tmp_path / "u.xlsx", {"B3": "=B2*2"}), "x", blank=0)
    with pytest.raises(InputError, match="row 3: column 'x' holds '#DIV/0!'"):
        read(workbook(tmp_path / "v.xlsx", {"B3": "#DIV/0!"}), "x", blank=0).numbers("x")
    with pytest.raises(InputError, match=r"Cell limit exceeded.* clear stray cells"):
        read(workbook(tmp_path / "w.xlsx", {"XFD1000000": "stray"}), "x")
    lone = {"A1": None, "B1": None, "A2": None, "B2": None, "XFD1000000": "stray"}
    with pytest.raises(InputError, match="clear stray cells"):
        read(workbook(tmp_path / "x.xlsx", lone), "x")


def test_too_many_rows_are_refused_before_they_are_parsed(tmp_path, monkeypatch):
    for module in limits, formats:
        monkeypatch.setattr(module, "MOST_ROWS", 1000)
    assert len(read(write(tmp_path, "x\n" + "1\n" * 1000), "x")) == 1000
    with pytest.raises(InputError, match="over 1,000 rows, the limit"):
        read(write(tmp_path, gzip.compress(b"1\n" * 2000), "t.gz"), "no such column")
    with pytest.raises(InputError, match="over 1,000 rows, the limit"):
        read(pd.DataFrame({"x": range(1001)}), "x")
