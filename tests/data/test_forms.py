import bz2
import gzip
import json
import lzma
import re
import zipfile
from datetime import UTC, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from scipy import io, sparse

from recleak.core.errors import InputError
from recleak.data.io.sources.files import zstd
from recleak.data.loading import load
from tests.data.helpers import CLEAN, HEADER, LINES, ROWS, made_up, rows_in, rows_of

BODY = "\n".join(LINES) + "\n"
OBJECTS = [dict(zip(HEADER.split(","), row, strict=True)) for row in ROWS]
QUOTED = re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN)
SAME_AS_CLEAN = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16, big end first": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "title": "Ratings export\n\n" + CLEAN,
    "padded title": "Ratings export,,,\nMade on,2024-01-05,,\n,,,\n" + CLEAN,
    "title with commas": "Ratings, by user, 2024\n" + CLEAN,
    "title and no header": "Ratings export\n" + BODY,
    "comments": "# from the shop, 2024\n# second line\n" + BODY,
    "commented header": "# " + CLEAN.replace(",", " "),
    "Excel's separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n , , , \n"),
    "spaces round values": CLEAN.replace(",", " , "),
    "aligned with spaces": "  " + CLEAN.replace(",", "   ").replace("\n", " \n  "),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas, no header": BODY.replace(",", ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("3.5", '"3,5"'),
    "minus sign": CLEAN.replace("-1", "\N{MINUS SIGN}1"),
    "quoted": QUOTED,
    "quoted and spaced": QUOTED.replace(",", " , "),
    "empty margins": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "pandas' numbered header": "0,1,2,3\n" + BODY,
    "RecBole": "user_id:token\titem_id:token\trating:float\ttimestamp:float\n"
    + BODY.replace(",", "\t"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2, level 1": bz2.compress(CLEAN.encode(), 1),
    "zstd": zstd.compress(CLEAN.encode()),
    "KONECT's comments": "% bip weighted\n% 4 3 2\n" + BODY.replace(",", " "),
    "SNAP's comments": "#Nodes: 5 Edges: 4\n" + BODY.replace(",", " "),
    "comments among the rows": CLEAN.replace("\n12", "\n# a, b, c, d\n#\n12") + "# end\n",
    "thousands marks": BODY.replace(",", "\t").replace("1600000", "1 600 000 "),
    "JSON by columns": pd.DataFrame(OBJECTS).to_json(),
    "xz": lzma.compress(CLEAN.encode()),
    "JSON lines": "\n\n".join(map(json.dumps, OBJECTS)),
    "JSON list": json.dumps(OBJECTS, indent=1),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_reads_as_the_clean_file(write, form):
    assert rows_of(load(write(SAME_AS_CLEAN[form], "data.bin"))) == ROWS


@pytest.mark.parametrize("text", [CLEAN, BODY], ids=["header", "no header"])
@pytest.mark.parametrize("separator", [",", "\t", ";", "|", " ", "::"])
def test_separators(write, separator, text):
    assert rows_of(load(write(text.replace(",", separator)))) == ROWS


def test_zip_of_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("export/anything.txt", CLEAN)
        archive.writestr("__MACOSX/export/._anything.txt", b"\0")
    assert rows_of(load(tmp_path / "data.zip")) == ROWS


def test_arrow(tmp_path):
    pl.DataFrame(OBJECTS).write_ipc(tmp_path / "file", compression="lz4")
    pl.DataFrame(OBJECTS).write_ipc_stream(tmp_path / "stream")
    assert rows_of(load(tmp_path / "file")) == rows_of(load(tmp_path / "stream")) == ROWS


def test_sparse_matrices(tmp_path):
    table = made_up().drop("time")
    matrix = sparse.coo_array((table["rating"].to_numpy(), tuple(table[:, :2].to_numpy().T)))
    sparse.save_npz(tmp_path / "data.npz", matrix)
    io.mmwrite(tmp_path / "data.mtx", matrix)
    assert rows_of(load(matrix)) == rows_of(load(tmp_path / "data.npz")) == rows_in(table)
    from_one = table.with_columns(pl.col("user", "item") + 1)
    assert rows_of(load(tmp_path / "data.mtx")) == rows_in(from_one)


@pytest.mark.usefixtures("small_blocks")
def test_a_block_for_each_item(write):
    table = made_up().sort("item").with_columns(time=1_599_955_200)
    text = "".join(
        f"{item}:\n"
        + "".join(f"{user},{rating},2020-09-13\n" for user, _, rating, _ in rows.rows())
        for (item,), rows in table.group_by("item", maintain_order=True)
    )
    assert rows_of(load(write(text))) == rows_in(table)
    with pytest.raises(InputError, match=r"line 661, column 3 \(rating\): 'x'"):
        load(write(text + "1,x,2020-09-13\n"))


def test_a_matrix_keeps_its_ids_and_its_order(write):
    path = write("viewer,Heat,Up\nann,4,NA\nbo,,5\ncy,1,2\n")
    expected = [("ann", "Heat", 4), ("bo", "Up", 5), ("cy", "Heat", 1), ("cy", "Up", 2)]
    assert rows_of(load(path, form="matrix")) == expected
    assert rows_of(load(pd.read_csv(path, index_col=0), form="matrix")) == expected


@pytest.mark.parametrize(
    "name", ["part-{:05}-ab.csv", "ratings.csv/part.{}.csv", "events/day={}/hour=1/0.csv"]
)
def test_parts_in_the_order_of_their_names(write, tmp_path, name):
    table = made_up()
    for place in range(13):
        write(table[50 * place : 50 * place + 50].write_csv(), name.format(place))
    write("", "_SUCCESS")
    ratings = load(tmp_path)
    assert rows_of(ratings) == rows_in(table)
    if "=" in name:
        assert ratings.columns.row(-1) == ("11", "1")
    write("user,item,rating,time\n1,2,x,3\n", name.format(12))
    with pytest.raises(InputError, match=r"csv, line 2, column 3"):
        load(tmp_path)


@pytest.mark.parametrize(
    ("encoding", "name"), [("cp1251", "Иван"), ("gbk", "王芳"), ("sjis", "太郎")]
)
def test_other_encodings(write, encoding, name):
    ratings = load(write(f"user,item\n{name},1\n".encode(encoding)), encoding=encoding)
    assert (ratings.user_ids.to_list(), ratings.reading.encoding) == ([name], encoding)
    with pytest.raises(InputError, match="not text in utf-8"):
        load(write(f"user,item\n{name},1\n".encode(encoding)), encoding="utf-8")


def test_quotes_escaped_with_backslashes(write):
    path = write('"user";"item";"rating"\n"1";"The \\"Best\\" Book";"4"\n')
    assert rows_of(load(path)) == [("1", 'The "Best" Book', 4)]


@pytest.mark.usefixtures("small_blocks")
def test_json_keeps_late_keys_and_fine_times(write):
    line = '{"user": 1, "item": 2, "time": 1600000000.000000001%s}\n'
    ratings = load(write(line % "" * 50 + line % ', "watched": 1'))
    assert set(ratings.time.tolist()) == {1_600_000_000_000_000_001}
    assert ratings.columns["watched"].to_list() == [None] * 50 + [1]


def test_a_json_key_on_one_line_of_a_later_block(write, monkeypatch):
    monkeypatch.setattr("recleak.data.io.forms.BLOCK_CHARACTERS", 30_000)
    objects = [{"user": 1, "item": 2, "shop": {"note": 1}} for _ in range(2000)]
    objects[1001]["note"], objects[1902]["shop"], objects[1903]["rare"] = "a", 7, "b"
    columns = load(write("\n".join(map(json.dumps, objects)))).columns
    assert (columns["note"][1001], columns["rare"][1903]) == ("a", "b")


def test_frames_and_parquet(tmp_path):
    frame = pl.DataFrame(OBJECTS).with_columns(pl.from_epoch("time"))
    frame.write_parquet(tmp_path / "data[1].parquet")
    pandas = pd.DataFrame(OBJECTS).astype({"item": "category"})
    pandas["time"] = pd.to_datetime(pandas["time"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    for source in (
        frame,
        frame.lazy(),
        frame.with_columns(pl.col("user").cast(pl.Categorical), pl.col("rating").cast(pl.Float32)),
        tmp_path / "data[1].parquet",
        pandas,
        pandas.set_index(["user", "item"]),
        pd.DataFrame(ROWS),
    ):
        assert rows_of(load(source)) == ROWS


def test_workbook_with_a_cover_sheet_a_title_and_real_dates(tmp_path):
    options = {"default_date_format": "yyyy-mm-dd hh:mm:ss", "remove_timezone": True}
    with xlsxwriter.Workbook(tmp_path / "data.xlsx", options) as book:
        book.add_worksheet("About").write(0, 0, "Read me")
        sheet = book.add_worksheet("Data")
        sheet.write(1, 1, "Ratings export")
        sheet.write_row(3, 1, HEADER.split(","))
        for place, (*cells, time) in enumerate(ROWS):
            sheet.write_row(4 + 2 * place, 1, [*cells, datetime.fromtimestamp(time, UTC)])
    ratings = load(tmp_path / "data.xlsx")
    assert rows_of(ratings) == ROWS
    assert [(one.name, one.join) for one in ratings.tables] == [("data.xlsx: sheet About", None)]


def test_workbook_faults_name_the_row_of_the_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        for place, row in {2: ["user", "item", "rating"], 3: [1, 1, 4], 6: [1, 2, "-"]}.items():
            sheet.write_row(place, 0, row)
    with pytest.raises(InputError, match=r"row 7, column 3 \(rating\)"):
        load(tmp_path / "data.xlsx")


def test_quotes_that_quote_nothing_are_text_between_tabs(write):
    path = write('user\titem\trating\n1\t"Heat" II\t4\n2\t12" single\t3\n3\t"Up\t2\n')
    assert [row[1] for row in rows_of(load(path))] == ['"Heat" II', '12" single', '"Up']


def test_a_padded_title_does_not_turn_tabs_into_spaces(write):
    path = write("Export\t\t\nuser\titem\trating\n1\t2\t3\n1\t4\t5\n1\tHeat II\t2\n")
    assert load(path).item_ids.to_list() == ["2", "4", "Heat II"]


def test_a_quoted_hash_starts_no_comment(write):
    path = write('user,item,rating\n1,2,3\n# 5,2,3\n"# 1 fan",2,4\n')
    assert load(path).user_ids.to_list() == ["# 1 fan", "1"]


def test_one_accent_far_into_a_windows_file(write):
    text = "user,item,rating\n" + "1,2,3\n" * 400_000 + "zoé,2,4\n"
    assert load(write(text.encode("cp1252"))).user_ids.to_list() == ["1", "zoé"]


def test_text_that_starts_like_compressed_data(write):
    assert load(write("user,item,rating\nx^1,2,3\n")).user_ids.to_list() == ["x^1"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        (HEADER + "\n", "a header and no rows"),
        (b"\x00\x01\x02" * 50, "not a table"),
        (bytes(range(256)), "not text"),
        (gzip.compress(CLEAN.encode())[:-9], "Cannot read data.csv"),
        (b"PK\x03\x04 and no more", "Cannot read"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 4\n", "Git LFS"),
        ("<!DOCTYPE html>\n<html>", "a web page"),
        ("Date,Name,Rating\n2020-01-01,Heat,4\n2020-01-02,Up,3\n", "one person's ratings"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n", "as Matrix Market"),
        (b"ARROW1 and no more", "as Arrow"),
        ('// export\n{"user": 1, "item": 1}\n', "line 1: this is not valid JSON"),
        (b"PAR1 and no more", "as Parquet"),
        ('{"user": 1, "item": 1}\n{"user": 2, "it', "line 2: this is not valid JSON"),
        ('{"user": 1, "item": 1}\n[2, 2]\n', "line 2: each line must be one JSON object"),
        ("[[1, 2, 3]]", "not of objects"),
    ],
)
def test_damaged_files(write, content, message):
    with pytest.raises(InputError, match=message):
        load(write(content))


def test_what_is_no_table(tmp_path):
    with pytest.raises(InputError, match="no file or folder"):
        load(tmp_path / "missing.csv")
    with pytest.raises(InputError, match="Cannot read a list"):
        load(ROWS)
