"""Totals, serial numbers and values that were made from all events, and their honest twins.

A release holds many at once, since its honest model is most of the cost.
"""

import numpy as np
import polars as pl
import pytest

from recleak import OrderSettings
from recleak.harden.search import Search
from recleak.harden.settings import HardenSettings
from recleak.harden.source import AuditedSource
from recleak.order.audit import audit_channels
from recleak.tasks import prepare
from tests.order.recipes import TEST, TIME, Release, shuffled
from tests.order.releases import DAY, START, audited, finding, leaks, verdicts
from tests.ranking.worlds import LAST, shown, walks

ITEM, PRICE, KIND, USER = map(pl.col, ("item", "price", "kind", "user"))
DATE = pl.from_epoch(TIME).dt.date().alias("date")
SET = pl.col("step").is_in([1, 4])


def catalogue():
    rng = np.random.default_rng(5)
    kinds = [f"k{kind}" for kind in rng.integers(12, size=600)]
    prices = rng.lognormal(3, 0.7, 600).round(2)
    return shuffled(pl.DataFrame({"item": range(600), "kind": kinds, "price": prices}))


def events(hidden=LAST):
    rows = walks(2000).with_columns(TIME + START, test=hidden).drop("step")
    return rows.join(catalogue(), on="item").sort("user", "time")


def bare(rows):
    return shuffled(rows.drop("kind", "price"))


def by(rows, *keys, **values):
    return shuffled(rows.group_by(*keys, maintain_order=True).agg(**values))


def in_turn(rows, name):
    pairs = rows.with_columns(pl.col(name).shift(-1).over("user").alias(f"next_{name}"))
    return by(pairs.drop_nulls(), name, f"next_{name}", count=pl.len())


def together(rows):
    pairs = rows.select("user", "item").join(rows.select("user", other_item="item"), on="user")
    return by(pairs.filter(pl.col("other_item") > ITEM), "item", "other_item", count=pl.len())


def side_tables(rows, *, sequential):
    """Each column of `users`, and each further table, is made from these rows."""
    users = {"spend": (100 * PRICE.sum()).round(), "of_k3": (KIND == "k3").sum()}
    bestsellers = pl.lit(
        events()["item"].value_counts().sort("count", "item")["item"].tail(30).implode()
    )
    users["shelf"] = (
        bestsellers.list.set_difference(ITEM.implode()).explode().sort().cast(str).str.join(" ")
    )
    tables = {
        "baskets": by(rows, "user", "kind", paid=PRICE.sum().round(2)),
        "pairs": together(rows),
        "kinds": by(rows, "user", "kind", before=(~TEST).sum(), ever=pl.len()),
    }
    items = catalogue()
    if sequential:
        users |= {"mean": PRICE.mean().round(2), "dearest": PRICE.max(), "latest": KIND.last()}
        chances = pl.col("count") / pl.col("count").sum().over("item")
        tables |= {
            "chances": in_turn(rows, "item").with_columns(count=chances.round(5)),
            "log": rows.select("user", "item", TIME, page=pl.lit("shop")),
            "daily": by(rows, "item", DATE, views=pl.len()),
        }
        followers = by(
            in_turn(rows, "item"), "item", then=pl.col("next_item").cast(str).str.join("|")
        )
        for columns in (by(rows, "item", seen=TIME.max()), followers):
            items = items.join(columns, on="item", how="left")
    return {"items": items.sort(ITEM.hash(1)), "users": by(rows, "user", **users), **tables}


def attacked(release, folder, task, *names):
    return audited(release.split(folder, task=task), *names, tolerance=0.005)


def made_from_events(tables):
    columns = [*tables["users"].columns[1:], *tables["items"].columns[3:]]
    others = [name for name in tables if name not in ("users", "items")]
    return [f"column:{name}" for name in columns] + [f"table:{name}.csv" for name in others]


@pytest.mark.parametrize(("task", "hidden"), [("next-item", LAST), ("top-n", SET)])
@pytest.mark.parametrize("leaking", [True, False])
def test_totals_leak_just_where_they_count_the_hidden_events(task, hidden, leaking, tmp_path):
    rows = events(hidden)
    tables = side_tables(rows.filter(leaking | ~TEST), sequential=task == "next-item")
    names = made_from_events(tables)
    found = verdicts(attacked(Release(bare(rows), tables), tmp_path, task, *names))
    assert found == dict.fromkeys(names, "leak" if leaking else "none-found")


@pytest.mark.parametrize("leaking", [True, False])
def test_rows_that_give_the_next_price_are_found(leaking, tmp_path):
    step = -1 if leaking else 1
    columns = {
        "change": (PRICE.shift(step) - PRICE).round(2),
        "ratio": (PRICE.shift(step) / PRICE).round(3),
        "beside": KIND.shift(step),
    }
    rows = events().with_columns(**{name: each.over("user") for name, each in columns.items()})
    release = Release(bare(rows), {"items": catalogue()}, train_only=tuple(columns))
    names = [f"column:{name}" for name in columns]
    found = verdicts(attacked(release, tmp_path, "next-item", *names))
    assert found == dict.fromkeys(names, "leak" if leaking else "none-found")


@pytest.mark.parametrize(("task", "hidden"), [("next-item", LAST), ("top-n", SET)])
def test_gaps_leak_where_the_log_was_sorted_when_it_was_numbered(task, hidden, tmp_path):
    orders = {
        "id": (USER, ITEM),
        "by_item": (ITEM, USER),
        "by_price": (USER, -PRICE),
        "by_chance": (pl.struct("user", "item").hash(0),),
    }
    numbers = {name: pl.arg_sort_by(*keys).arg_sort() for name, keys in orders.items()}
    rows = bare(events(hidden).with_columns(**numbers))
    release = Release(rows, {"items": catalogue()}, train_only=tuple(orders))
    names = ["ids", *(f"column:{name}" for name in list(orders)[1:])]
    found = verdicts(attacked(release, tmp_path, task, *names))
    assert found == dict.fromkeys(names, "leak") | {"column:by_chance": "none-found"}


def test_a_table_whose_keys_are_not_understood_is_not_cleared(tmp_path):
    rows = events()
    weeks = rows.with_columns(week=pl.format("week {}", TIME // (7 * DAY)))
    tables = {"weeks": by(weeks.filter(~TEST), "item", "week", trend=pl.len() ** -0.5)}
    split = Release(bare(rows), tables).split(tmp_path, task="next-item")
    assert finding(split, "table:weeks.csv").verdict == "inconclusive"


@pytest.mark.parametrize("leaking", [True, False])
def test_the_same_where_lists_are_published(leaking, tmp_path):
    rows = shown(4000).join(catalogue(), on="item").sort("time", "list", ITEM.hash(0))
    rows = rows.with_columns(TIME + START, test=TIME > 7 * 10**6)
    clicks = rows.filter(pl.col("rating") == 1, leaking | ~TEST)
    source = clicks if leaking else rows.group_by("list", maintain_order=True).first()
    before = source.select("list", last_price=PRICE.shift().over("user"))
    tables = {
        "items": catalogue(),
        "users": by(clicks, "user", spend=PRICE.sum().round(2), latest=KIND.last()),
        "kinds": by(clicks, "user", "kind", count=pl.len()),
    }
    rows = rows.join(before, on="list", maintain_order="left").drop("kind", "price")
    rows = rows.rename({"list": "impression_id", "rating": "clicked"})
    names = [*made_from_events(tables), "column:last_price"]
    report = audited(Release(rows, tables).split(tmp_path, task="impressions"), *names)
    assert leaks(report) == set(names if leaking else [])


@pytest.mark.parametrize("built", ["in order of price", "of hard negatives", "at random"])
def test_lists_that_are_built_around_the_click_are_found(built, tmp_path):
    rows = shown(4000).join(catalogue(), on="item").sort("list", ITEM.hash(0))
    is_click, drawn = pl.col("rating") == 1, pl.int_range(pl.len()).hash(1)
    if built == "in order of price":
        rows = rows.sort("list", pl.when(is_click).then(PRICE.shuffle(0)).otherwise(PRICE))
    elif built == "of hard negatives":
        wanted = rows.select(KIND.filter(is_click).first().over("list"))
        shelves = catalogue().filter(ITEM < 200).group_by("kind").agg(alike="item")
        alike = wanted.join(shelves, on="kind", maintain_order="left")
        alike = alike.select(pl.col("alike").list.get(drawn % pl.col("alike").list.len()))
        is_hard = ~is_click & (drawn // 1000 % 5 == 0)
        rows = rows.with_columns(item=pl.when(is_hard).then(alike.to_series()).otherwise(ITEM))
        rows = rows.filter(is_click | (ITEM.filter(is_click).first().over("list") != ITEM))
    rows = rows.with_columns(TIME + START, test=TIME > 5 * 10**6).drop("kind", "price")
    rows = rows.rename({"list": "impression_id", "rating": "clicked"})
    split = Release(rows, {"items": catalogue()}).split(tmp_path, task="impressions")
    assert finding(split, "candidates").verdict == (
        "none-found" if built == "at random" else "leak"
    )


def test_hardening_takes_out_what_leaks_and_keeps_the_rest(tmp_path):
    rows = events().with_columns(serial=pl.arg_sort_by(ITEM, USER).arg_sort())
    tables = side_tables(rows, sequential=False)
    tables = {
        "items": tables["items"],
        "users": tables["users"].select("user", "spend"),
        "kinds": tables["kinds"],
    }
    split = Release(bare(rows), tables, train_only=("serial",)).split(tmp_path, task="next-item")
    settings = OrderSettings(channels=("column:serial", "column:spend", "table:kinds.csv"))
    audit = audit_channels(prepare(split), settings)
    train = Search(AuditedSource.of(audit), HardenSettings(), settings, secret=0).plan().split.train
    assert train.columns is None
    assert {table.name: table.columns.columns for table in train.tables} == {
        "items.csv": ["kind", "price"],
        "users.csv": [],
    }
