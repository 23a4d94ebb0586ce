import gzip
import os
import tracemalloc
import zipfile

import polars as pl
import pytest
import xlsxwriter

from recleak.core import limits
from recleak.core.errors import InputError
from recleak.data.loading import load

MEGABYTE = 1 << 20


def assert_refused_in_little_memory(path, message):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            load(path)
        assert tracemalloc.get_traced_memory()[1] < 16 * MEGABYTE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("unit", "message"),
    [(b"1,2,3.0\n", "200 times its size"), ("é,2,30\n".encode(), "200 times"), (b"1", "line 1:")],
)
def test_gzip_bombs(write, unit, message):
    member = gzip.compress(unit * (8 * MEGABYTE // len(unit)))
    assert_refused_in_little_memory(write(member * 2000), message)


def test_a_zip_bomb(tmp_path):
    with (
        zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open("ratings.csv", "w") as member,
    ):
        for _ in range(70):
            member.write(b"1,2,3.0\n" * (MEGABYTE // 8))
    assert_refused_in_little_memory(tmp_path / "bomb.zip", "200 times its size")


def test_an_endless_line(write):
    path = write("user,item\n1,2\n")
    os.truncate(path, 2 << 30)
    assert_refused_in_little_memory(path, "line 3: the line is longer than the limit")


def test_too_many_bytes(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    for content in (b"1,2,3\n" * 200, gzip.compress(b"1,2,3\n" * 200)):
        assert_refused_in_little_memory(write(content), "larger than the limit of 1,000 bytes")


def test_too_many_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    frame = pl.DataFrame({"user": range(101), "item": 1})
    frame.write_csv(tmp_path / "data.csv")
    frame.write_parquet(tmp_path / "data.parquet")
    for source in (frame, tmp_path / "data.csv", tmp_path / "data.parquet"):
        assert_refused_in_little_memory(source, "more rows than the limit of 100")
    assert len(load(frame.head(100))) == 100
    with limits.row_limit(101):
        assert len(load(frame)) == 101


def test_too_many_cells(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 300)
    frame = pl.DataFrame({"user": range(101), "item": 1, "note": "a"})
    frame.write_csv(tmp_path / "data.csv")
    frame.write_ndjson(tmp_path / "data.jsonl")
    for source in (frame, tmp_path / "data.csv", tmp_path / "data.jsonl"):
        assert_refused_in_little_memory(source, "more cells than the limit of 300")
    frame.head(100).write_csv(tmp_path / "data.csv")
    assert len(load(tmp_path / "data.csv")) == 100


@pytest.mark.parametrize("names", [("train.csv", "test.csv"), ("part-0.csv", "part-1.csv")])
def test_the_rows_of_all_files_count_together(write, tmp_path, monkeypatch, names):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    for name in names:
        write("user,item\n" + "1,2\n" * 51, name)
    assert_refused_in_little_memory(tmp_path, "more rows than the limit of 100")


def test_each_item_of_a_list_counts_as_a_row(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    frame = pl.DataFrame({"items": [list(range(51))] * 2})
    assert_refused_in_little_memory(frame, "more rows than the limit of 100")


def test_a_large_matrix_and_a_large_json_document(write, monkeypatch, small_blocks):
    monkeypatch.setattr(limits, "MAX_GRID_CELLS", 8)
    with pytest.raises(InputError, match="limit of 8 for a matrix"):
        load(write("1 2 3\n" * 3), form="matrix")
    monkeypatch.setattr(limits, "MAX_JSON_BYTES", 1000)
    document = "[" + ",\n".join(['{"user": 1, "item": 2}'] * 100) + "]"
    assert_refused_in_little_memory(write(document), "one object on each line")


def test_a_workbook_with_one_far_cell(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "data.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "user")
        sheet.write("XFD1048576", 1)
    assert_refused_in_little_memory(tmp_path / "data.xlsx", "spans more than the limit")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_rather_than_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert_refused_in_little_memory(tmp_path / "pipe", "not a regular file")
