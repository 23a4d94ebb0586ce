import numpy as np
import polars as pl
import pytest

from recleak.data import compact
from recleak.data.compact import compacted, stacked_compactly
from recleak.data.io.writing import as_published, write_csv
from recleak.data.loading import load, load_split
from recleak.data.values import typed
from tests.data.helpers import made_up

PLAIN = ["0", "7", "-7", "300", "-40000", "9223372036854775807", None]
ODD = ["007", "+7", "-0", "-07", "00", "-", "7.0", "1e3", "9223372036854775808", "x"]


@pytest.mark.parametrize("odd", ODD)
def test_text_comes_back_as_it_was_written(odd, monkeypatch):
    monkeypatch.setattr(compact, "_BATCH_CELLS", 300)
    rng = np.random.default_rng(0)
    plain = [PLAIN[place] for place in np.sort(rng.integers(len(PLAIN), size=600))]
    words = [f"w{place // 30}" for place in range(600)]
    text = pl.DataFrame({"plain": plain, "odd": [*plain[:-1], odd], "words": words})
    for held in (compacted(text), stacked_compactly(text.iter_slices(50))):
        assert held.cast(pl.String).equals(text)
        assert held.dtypes == [pl.Int64, pl.Enum, pl.Enum]


def test_an_enum_reads_as_its_text_does():
    for cells in (["1.5", "NA", None, "2"] * 99 + ["#DIV/0!"], ["2024-01-31", None], ["a", "1"]):
        text = pl.DataFrame({"cell": cells * 9})
        held = compacted(text)["cell"]
        assert held.dtype == pl.Enum
        assert typed(held).equals(typed(text["cell"]), check_dtypes=True)


def test_both_parts_of_a_split_hold_a_column_alike(write):
    train = made_up().with_columns(size=pl.col("user"), device=pl.lit("phone"))
    test = made_up(seed=1).with_columns(size=1000 * pl.col("user"), device=pl.lit("tablet"))
    split = load_split(write(train.write_csv(), "a.csv"), test=write(test.write_csv(), "b.csv"))
    schema = {"size": pl.Int32, "device": pl.Enum(["phone", "tablet"])}
    assert split.train.columns.schema == split.test.columns.schema == schema
    assert split.test.columns.rows() == test.select("size", "device").rows()


@pytest.mark.parametrize("word", ["=1+1", "a,b", "-1.50"])
def test_an_enum_is_written_as_text_is(word, tmp_path):
    frame = made_up().with_columns(note=pl.lit(word))
    write_csv(frame, tmp_path / "text.csv")
    ratings = load(tmp_path / "text.csv")
    assert ratings.columns["note"].dtype == pl.Enum([word])
    write_csv(as_published(ratings), tmp_path / "enum.csv")
    assert (tmp_path / "enum.csv").read_text() == (tmp_path / "text.csv").read_text()
