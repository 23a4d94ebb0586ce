import numpy as np
import polars as pl
import pytest

import recleak
from recleak.tasks import rating
from tests.order import ranking_recipes
from tests.order.contract import ChannelContract
from tests.order.recipes import RECIPES, Release, drawn, numbered, shuffled, with_noise
from tests.order.releases import (
    DAY,
    LIKED,
    audited,
    clean,
    finding,
    hint,
    leaks,
    means,
    noise,
    small,
    two_files,
    verdicts,
)


def unsettled(report):
    return {name for name, verdict in verdicts(report).items() if verdict == "inconclusive"}


def further_findings(release, folder, **options):
    """The report on the columns and tables of a release."""
    split = release.split(folder, **options)
    frames = [
        split.train.columns,
        split.test.columns,
        *(t.columns for t in split.train.tables if t.join not in ("events", None)),
    ]
    columns = [f"column:{name}" for frame in frames if frame is not None for name in frame.columns]
    tables = [f"table:{name}.csv" for name in release.tables]
    return audited(split, *columns, *tables, known_in_advance=release.known, tolerance=0.005)


@pytest.mark.parametrize("kind", RECIPES)
def test_just_the_leaking_columns_and_tables_are_named(kind, tmp_path):
    recipe, leaking = RECIPES[kind]
    report = further_findings(recipe(clean()), tmp_path)
    assert leaks(report) == leaking
    # So few new users cannot clear the order of their table.
    assert unsettled(report) <= ({"table:users.csv"} if "new users" in kind else set())


@pytest.mark.parametrize("kind", ranking_recipes.RECIPES)
def test_the_same_where_the_answers_are_items(kind, tmp_path):
    recipe, leaking = ranking_recipes.RECIPES[kind]
    report = further_findings(recipe(ranking_recipes.events()), tmp_path, task="next-item")
    assert leaks(report) == leaking
    assert not unsettled(report)


class TestColumn(ChannelContract):
    name = "column:watched"

    def leaky(self):
        return two_files(clean().with_columns(watched=hint(clean())))

    def scrambled(self):
        return two_files(clean().with_columns(watched=noise(clean())))

    def leaky_elsewhere(self):
        rows = clean().with_columns(watched=noise(clean(), 2), played=hint(clean(), 2))
        return two_files(rows.sort(hint(clean(), seed=3)))


class TestAttribute(ChannelContract):
    name = "column:mean"

    def leaky(self):
        return two_files(clean(), items=means(clean(), "item"))

    def scrambled(self):
        return two_files(
            clean(), items=means(clean(), "item").with_columns(pl.col("mean").shuffle(0))
        )

    def leaky_elsewhere(self):
        table = means(clean(), "item").with_columns(pl.col("mean").shuffle(0), stars="mean")
        return two_files(clean(), items=table.sort("stars"))


class TestTable(ChannelContract):
    name = "table:items.csv"

    @pytest.fixture(autouse=True)
    def _folder(self, tmp_path):
        self.folder = tmp_path

    def release(self, table):
        return Release(clean(), {"items": table}).split(self.folder)

    def leaky(self):
        return self.release(means(clean(), "item").sort("mean").select("item"))

    def scrambled(self):
        return self.release(means(clean(), "item").select("item"))

    def leaky_elsewhere(self):
        return self.release(means(clean(), "item"))


def test_an_aggregate_is_subtracted_over_all_rows_where_users_are_sampled(monkeypatch):
    rows = clean(10_000, 200, 2_000)
    whole = finding(two_files(rows, items=means(rows, "item")), "column:mean")
    monkeypatch.setattr(rating, "MOST_ROWS", 5_000)
    sampled = finding(two_files(rows, items=means(rows, "item")), "column:mean")
    assert sampled.verdict == "leak"
    assert sampled.attacked > whole.attacked - 0.05


@pytest.mark.parametrize("group", [pl.col("item"), pl.col("test")], ids=["item", "file"])
@pytest.mark.parametrize("is_leak", [True, False])
def test_the_next_row_is_read_where_its_user_is_not_sampled(monkeypatch, group, is_leak):
    rows = clean(100_000, 2_000, 150).sort("time")
    told = LIKED if is_leak else hint(rows, 0) > 0
    rows = rows.with_columns(told=told).with_columns(told=pl.col("told").shift().over(group))
    monkeypatch.setattr(rating, "MOST_ROWS", 10_000)
    found = finding(rows, "column:told")
    assert found.verdict == ("leak" if is_leak else "none-found")
    assert (found.attacked > 0.97) == is_leak


def test_a_column_leaks_until_it_is_known_in_advance_and_then_joins_the_honest_model():
    rows = clean().with_columns(watched=hint(clean()), device=drawn(clean(), 3))
    asked = finding(rows, "column:watched")
    assert "--known-in-advance watched" in asked.fix
    known = finding(rows, "column:watched", known_in_advance="device, watched")
    assert known.verdict == "none-found"
    assert known.baseline == pytest.approx(asked.attacked, abs=0.01)


def test_an_hour_can_be_known_in_advance():
    late = pl.when(hint(clean()) > 0.5).then(DAY // 2).otherwise(0)
    rows = clean().with_columns(
        time=pl.col("time") // DAY * DAY + pl.col("time") % (DAY // 2) + late
    )
    assert finding(rows, "time").verdict == "leak"
    assert finding(rows, "time", known_in_advance=["time"]).verdict == "none-found"


def test_a_name_that_the_release_lacks_is_refused():
    with pytest.raises(recleak.InputError, match=r"'devise'.*device, time"):
        audited(small().with_columns(device=1), known_in_advance=["devise"])


def test_an_aggregate_stays_out_of_the_honest_model_and_is_named():
    found = finding(two_files(clean(), items=means(clean(), "item")), "column:mean")
    assert found.baseline == pytest.approx(finding(clean(), "ids").baseline, abs=0.002)
    assert found.figures["aggregate"] == "rating"
    assert "training rows alone" in found.fix


@pytest.mark.parametrize("where", [True, pl.col("test")])
def test_columns_that_tell_little_each_leak_together(where):
    rows = clean()
    sensors = {
        f"s{seed}": pl.when(pl.lit(hint(rows, 0.15, seed)).gt(0.3) & where)
        .then(None)
        .otherwise(noise(rows, -seed % 99))
        for seed in range(1, 17)
    }
    report = audited(rows.with_columns(**sensors), "columns", "column:s1", "column:s2")
    assert leaks(report) == {"columns"}


def test_columns_together_are_not_blamed_beside_one_that_leaks():
    rows = clean().with_columns(watched=hint(clean()), device=drawn(clean(), 3))
    assert verdicts(audited(rows, "columns", "column:watched")) == {"column:watched": "leak"}


def factors(rows, fitted_on, *, in_one_cell=False):
    """Tables of a rank-12 model of some of the rows."""
    ratings = np.zeros((rows["user"].max() + 1, rows["item"].max() + 1))
    ratings[fitted_on["user"], fitted_on["item"]] = fitted_on["rating"] - rows["rating"].mean()
    left, size, right = np.linalg.svd(ratings, full_matrices=False)
    tables = {}
    for role, side in ("user", left * size), ("item", right.T):
        table = pl.DataFrame(
            side[:, :12].round(4), [f"{role}_f{at}" for at in range(12)], orient="row"
        )
        table = (
            table.select(vector=pl.concat_str(pl.all(), separator=" ")) if in_one_cell else table
        )
        tables[f"{role}s"] = shuffled(table.with_row_index(role))
    return tables


class TestEmbeddings(ChannelContract):
    name = "embeddings"

    def leaky(self):
        return two_files(clean(), **factors(clean(), clean()))

    def scrambled(self):
        return two_files(clean(), **factors(clean(), clean().filter(~pl.col("test"))))

    def leaky_elsewhere(self):
        rows = clean().with_columns(watched=hint(clean()))
        return two_files(rows, **factors(rows, rows.with_columns(pl.col("rating").shuffle(0))))

    def test_a_vector_may_stand_in_one_cell(self):
        split = two_files(clean(), **factors(clean(), clean(), in_one_cell=True))
        assert finding(split, self.name).verdict == "leak"


def test_harden_drops_leaking_vectors_and_repeated_test_rows(tmp_path):
    rows = pl.concat([clean(), clean().filter("test", ~LIKED)[::4]]).drop("time")
    split = Release(shuffled(rows), factors(clean(), clean())).split(tmp_path)
    recleak.harden(
        split, tmp_path / "contest", leaderboard=recleak.ProbeSettings(queries=5), seed=0
    )
    public = tmp_path / "contest/public"
    assert pl.read_csv(public / "items.csv").columns == ["item"]
    assert pl.read_csv(public / "test.csv").select("user", "item").is_unique().all()


def test_fifty_columns_of_noise_raise_no_alarm():
    report = audited(with_noise(clean(), 50), "columns", *(f"column:c{at}" for at in range(50)))
    assert set(verdicts(report).values()) == {"none-found"}


@pytest.mark.parametrize("metric", ["auc", "rmse"])
def test_odd_columns_get_findings(metric):
    count = pl.int_range(pl.len())
    odd = {
        "empty": pl.lit(None, pl.Float64),
        "blank": pl.lit(None, pl.String),
        "constant": pl.lit("x"),
        "once": pl.when(count == 3).then(1.5),
        "huge": pl.when(count % 2 == 0).then(float("inf")).otherwise(count * -1e300),
        "flag": count % 2 == 0,
        "day": count.cast(pl.Date),
        "lists": pl.concat_list(count % 60, count % 7),
        "marks": pl.format("{}!?", count % 40).str.replace_all(r"\d", ","),
        "nested": pl.struct(a=count % 3),
    }
    items = small().select("item").unique().sort("item").with_columns(**odd)
    split = two_files(small().with_columns(**odd), items=items.drop("nested"))
    names = {
        found.name
        for found in audited(split, metric=metric).findings
        if found.verdict == "inconclusive"
    }
    assert {f"column:{name}" for name in odd} <= names
    assert sum(name.endswith(":flag") for name in names) == 2


def test_a_file_that_cannot_be_joined_is_inconclusive_by_name(tmp_path):
    release = Release(small(), {"weather": pl.DataFrame({"city": ["a", "b"], "rain": [1, 2]})})
    found = finding(release.split(tmp_path), "table:weather.csv")
    assert (found.verdict, found.gain) == ("inconclusive", None)


def test_a_table_with_a_row_for_each_click_is_a_leak(tmp_path):
    rows = numbered(clean())
    clicks = pl.concat([rows, rows.filter(LIKED, noise(rows) > 0.5)]).select("id")
    split = Release(rows, {"clicks": shuffled(clicks.with_columns(kind=1))}).split(tmp_path)
    assert finding(split, "table:clicks.csv").verdict == "leak"
