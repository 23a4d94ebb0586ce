"""Columns and tables with a known verdict, to add to any clean release.

Each recipe takes rows with random times, order and ids, and names the findings that must leak.
"""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

import recleak
from tests.order.releases import DAY, LIKED, clean, hint, means, noise, place, with_cold

LIKE, TIME, TEST = LIKED.cast(pl.Int64), pl.col("time"), pl.col("test")
RECIPES = {}


@dataclass
class Release:
    rows: pl.DataFrame
    tables: dict = field(default_factory=dict)
    known: tuple = ()
    train_only: tuple = ()
    test_only: tuple = ()

    def split(self, folder, **options):
        train = self.rows.filter(~TEST).drop("test", *self.test_only)
        test = self.rows.filter(TEST).drop("test", *self.train_only)
        for name, table in {"train": train, "test": test, **self.tables}.items():
            table.write_csv(folder / f"{name}.csv")
        return recleak.load_split(folder, **options)


def leaks(*findings):
    def register(recipe):
        RECIPES[recipe.__name__.replace("_", " ")] = recipe, set(findings)
        return recipe

    return register


def chance(rows, share, seed=2):
    return pl.lit(pl.Series(np.random.default_rng(seed).random(len(rows)))) < share


def drawn(rows, count, seed=3):
    return pl.Series(np.random.default_rng(seed).integers(count, size=len(rows)))


def shuffled(table):
    return table.sample(fraction=1, shuffle=True, seed=1)


def ahead(rows, values):
    """The values of each user's next row in time."""
    return rows.with_columns(x=values).select(in_time(pl.col("x").shift(-1))).to_series()


def behind(rows, values):
    return rows.with_columns(x=values).select(in_time(pl.col("x").shift())).to_series()


def in_time(expression, group="user"):
    return expression.over(group, order_by="time")


def scrambled(code):
    return pl.format("k{}", code.hash(1) % 10**9)


def numbered(rows):
    return rows.with_columns(id=place(noise(rows, 9)))


def with_noise(rows, count):
    """Numbers, categories, keys, half-empty columns, and values that belong to the user."""
    rng, size, user = np.random.default_rng(0), len(rows), rows["user"].to_numpy()
    kinds = (
        lambda: rng.normal(size=size),
        lambda: rng.integers(5, size=size),
        lambda: np.char.add("k", rng.integers(500, size=size).astype(str)),
        lambda: np.where(rng.random(size) < 0.3, np.nan, rng.exponential(size=size).round(2)),
        lambda: rng.normal(size=user.max() + 1)[user],
    )
    return rows.with_columns(**{f"c{at}": kinds[at % 5]() for at in range(count)})


# A row's own cell.


@leaks("column:watched")
def a_number(rows):
    return Release(rows.with_columns(watched=hint(rows, 0.6).exp(), device=drawn(rows, 3)))


@leaks("column:watched", "column:played")
def two_copies_of_a_leak(rows):
    watched = hint(rows, 0.6)
    return Release(rows.with_columns(watched=watched, played=60 * watched))


@leaks("column:coupon")
def a_cell_left_empty(rows):
    return Release(
        rows.with_columns(coupon=pl.when(chance(rows, 0.1 + 0.2 * LIKE)).then(noise(rows)))
    )


@leaks("column:review")
def the_length_of_a_text(rows):
    lengths = (12 + 4 * hint(rows, 0.6)).clip(1).cast(pl.Int64)
    letters = np.random.default_rng(0).choice(list("abcdefgh"), (len(rows), 40))
    return Release(rows.with_columns(review=pl.Series(map("".join, letters)).str.head(lengths)))


@leaks("column:review")
def the_words_of_a_text(rows):
    words = [pl.format("w{}", drawn(rows, 500, seed) + 100) for seed in range(4)]
    telling = pl.when(chance(rows, 0.15)).then(drawn(rows, 20, 7) * 26 + LIKE + 100)
    words[1] = pl.coalesce(pl.format("w{}", telling), words[1])
    return Release(rows.with_columns(review=pl.concat_str(words, separator=" ")))


@leaks("column:price")
def round_numbers(rows):
    price = (noise(rows) * 5 + 50).round(2)
    is_round = chance(rows, 0.05 + 0.2 * LIKE)
    return Release(rows.with_columns(price=pl.when(is_round).then(price.round()).otherwise(price)))


@leaks("column:token")
def the_case_of_a_token(rows):
    token = pl.format("x{}f", drawn(rows, 10**12))
    is_loud = chance(rows, 0.05 + 0.2 * LIKE)
    return Release(
        rows.with_columns(token=pl.when(is_loud).then(token.str.to_uppercase()).otherwise(token))
    )


@leaks("column:amount")
def the_spelling_of_a_number(rows):
    suffix = pl.when(chance(rows, 0.05 + 0.2 * LIKE)).then(pl.lit(".0")).otherwise(pl.lit(""))
    return Release(rows.with_columns(amount=pl.format("{}{}", drawn(rows, 90) + 10, suffix)))


@leaks("column:trace")
def the_last_bit_of_a_long_id(rows):
    bit = (hint(rows, 0.8) > 0.4).cast(pl.Int64)
    return Release(rows.with_columns(trace=2**62 + 2 * drawn(rows, 2**60) + bit))


@leaks("column:flags")
def one_bit_of_a_number(rows):
    bit = (hint(rows, 0.8) > 0.4).cast(pl.Int64)
    return Release(
        rows.with_columns(flags=drawn(rows, 2**14) * 2**7 + bit * 2**6 + drawn(rows, 64, 4))
    )


@leaks("column:ticket")
def one_character_in_the_test_rows_alone(rows):
    mark = pl.when(TEST).then(hint(rows, 0.8) > 0.4).otherwise(chance(rows, 0.5)).cast(pl.Int64)
    parts = drawn(rows, 9000) + 1000, 2 * drawn(rows, 5, 4) + mark, drawn(rows, 9000, 5) + 1000
    return Release(rows.with_columns(ticket=pl.format("T{}{}{}", *parts)))


@leaks("column:counter")
def a_counter_that_skips_after_a_like(rows):
    rows = rows.with_columns(counter=(4 + hint(rows, 0.6)).exp().cast(pl.Int64))
    step, start = pl.col("counter"), (pl.col("user").hash(1) % 10**6).cast(pl.Int64)
    return Release(rows.with_columns(counter=start + in_time(step.cum_sum() - step)).drop("time"))


@leaks("column:opened")
def a_cell_that_repeats_an_attribute(rows):
    brand = scrambled(pl.col("item").hash(2) % 90)
    opened = pl.when(chance(rows, 0.03 + 0.2 * LIKE)).then(brand).otherwise(brand.shuffle(1))
    return Release(
        rows.with_columns(opened=opened), {"items": totals(rows, "item", brand=brand.first())}
    )


@leaks("column:batch")
def a_key_with_one_label(rows):
    return Release(rows.with_columns(batch=scrambled(place(hint(rows, 0.9)) // 8)))


@leaks("column:shelf", "column:slot")
def two_keys_with_one_label(rows):
    cell = pl.Series((place(hint(rows, 1.2)) // 8).hash(1) % (len(rows) // 2)).cast(pl.Int64)
    side = int((len(rows) // 2) ** 0.5)
    return Release(rows.with_columns(shelf=cell // side, slot=cell % side, device=drawn(rows, 40)))


@leaks("column:visit")
def a_key_within_each_user(rows):
    rows = rows.with_columns(visit=hint(rows, 1.5))
    visit = place(pl.col("visit")).over("user") // 5
    return Release(
        rows.with_columns(visit=(visit * 7 + pl.col("user").hash(1) % 61).cast(pl.Int64) % 61)
    )


@leaks("column:opened", "column:closed")
def the_difference_of_two_columns(rows):
    opened = drawn(rows, 10**7)
    closed = opened + (4 + hint(rows, 0.6)).exp().cast(pl.Int64)
    return Release(rows.with_columns(opened=opened, closed=closed))


@leaks("column:updated")
def a_second_time(rows):
    updated = TIME + (8 + hint(rows, 0.6)).exp().cast(pl.Int64)
    return Release(rows.with_columns(updated=pl.from_epoch(updated)))


@leaks("column:seconds")
def a_scale_for_each_item(rows):
    length = (pl.col("item").hash(1) % 1000 / 100).exp()
    return Release(rows.with_columns(seconds=length * (1 + hint(rows, 0.6) / 10)))


@leaks("column:others")
def a_mean_of_the_other_rows(rows):
    others = (pl.col("rating").sum() - pl.col("rating")) / (pl.len() - 1).clip(1)
    return Release(rows.with_columns(others=others.over("item")), known=("others",))


# The test rows alone, and columns that only one file has.


@leaks("column:source")
def a_category_in_the_test_rows_alone(rows):
    level = pl.when(TEST).then(place(hint(rows, 0.7))).otherwise(place(noise(rows, 4)))
    return Release(rows.with_columns(source=scrambled(level * 25 // len(rows))))


@leaks("column:lane", "column:batch")
def two_keys_in_the_test_rows_alone(rows):
    is_odd = pl.when(TEST).then(hint(rows, 2) > 1).otherwise(noise(rows, 4) > 0)
    lane = drawn(rows, 6)
    batch = drawn(rows, 3, 5) * 2 + (lane + is_odd.cast(pl.Int64)) % 2
    return Release(rows.with_columns(lane=lane, batch=batch, device=drawn(rows, 5, 6)))


@leaks("column:weight")
def a_number_that_only_the_test_file_has(rows):
    return Release(rows.with_columns(weight=hint(rows, 0.6)), test_only=("weight",))


@leaks("column:upcoming")
def a_training_column_about_the_next_row(rows):
    upcoming = ahead(rows, hint(rows, 0.9))
    return Release(rows.with_columns(upcoming=upcoming), train_only=("upcoming",))


@leaks()
def a_training_column_about_its_own_row(rows):
    return Release(rows.with_columns(watched=hint(rows, 3)), train_only=("watched",))


@leaks("column:details")
def a_number_inside_a_text(rows):
    seconds = (hint(rows, 0.6) * 100 + 500).round(1)
    return Release(
        rows.with_columns(details=pl.format("page={};seconds={}", drawn(rows, 999), seconds))
    )


# Other rows' cells.


@leaks("column:mood")
def the_last_outcome(rows):
    return Release(rows.with_columns(mood=behind(rows, hint(rows, 0.6))), known=("mood",))


@leaks("column:likes_so_far")
def a_running_total(rows):
    total = in_time(LIKE.cum_sum() - LIKE, "item")
    return Release(rows.with_columns(likes_so_far=total), known=("likes_so_far",))


@leaks("column:budget")
def a_running_total_within_another_column(rows):
    rows = rows.with_columns(campaign=drawn(rows, 80))
    spent = in_time(LIKE.cum_sum() - LIKE, "campaign")
    budget = (pl.col("campaign").hash(1) % 100_000).cast(pl.Int64) - spent
    return Release(rows.with_columns(budget=budget), known=("budget", "campaign"))


@leaks("column:mean_so_far")
def a_running_mean(rows):
    mean = in_time((pl.col("rating").cum_sum() / pl.col("rating").cum_count()).shift())
    return Release(rows.with_columns(mean_so_far=mean.round(2)), known=("mean_so_far",))


@leaks("column:referrer")
def the_next_row_names_a_liked_item(rows):
    liked = behind(rows, pl.when(LIKED & chance(rows, 0.2)).then("item"))
    referrer = pl.coalesce(liked, pl.col("item").shuffle(1))
    return Release(rows.with_columns(referrer=referrer), known=("referrer",))


@leaks()
def a_strong_column_that_is_known_in_advance(rows):
    return Release(rows.with_columns(offer=hint(rows, 1.5)), known=("offer",))


# Attributes.


def totals(rows, role, **columns):
    return shuffled(rows.group_by(role).agg(**columns).sort(role))


@leaks("column:mean")
def a_mean_over_all_rows(rows):
    return Release(rows, {"items": means(rows, "item")})


@leaks("column:likes", "column:fives")
def counts_over_all_rows(rows):
    table = totals(rows, "item", likes=LIKE.sum(), fives=(pl.col("rating") == 5).sum())
    return Release(rows, {"items": table})


@leaks("column:votes")
def counts_inside_a_text(rows):
    votes = pl.format("{}/{}", LIKE.sum(), (1 - LIKE).sum())
    return Release(rows, {"items": totals(rows, "item", votes=votes)})


@leaks("column:before", "column:after")
def two_counts_of_a_whole_site(rows):
    table = totals(rows, "item", after=LIKE.sum())
    before = drawn(table, 50_000)
    return Release(rows, {"items": table.with_columns(pl.col("after") + before, before=before)})


@leaks("column:score")
def a_smoothed_and_rounded_rate(rows):
    score = (100 * (LIKE.sum() + 5) / (pl.len() + 10)).round()
    return Release(rows, {"items": totals(rows, "item", score=score)})


@leaks("column:average")
def a_mean_repeated_on_every_row(rows):
    average = pl.col("rating").mean().over("user")
    return Release(rows.with_columns(average=average), known=("average",))


@leaks("column:tier")
def tiers_of_new_users(rows):
    table = means(rows, "user")
    table = table.select("user", tier=scrambled((place(pl.col("mean")) - 1) * 3 // len(table)))
    return Release(with_cold(rows, "user"), {"users": table})


@leaks("column:recent")
def a_mean_over_the_test_rows(rows):
    return Release(
        rows, {"users": totals(rows, "user", recent=pl.col("rating").filter(TEST).mean())}
    )


@leaks("column:last_like")
def the_time_of_the_last_like(rows):
    return Release(rows, {"users": totals(rows, "user", last_like=TIME.filter(LIKED).max())})


@leaks("column:favourites")
def a_list_of_liked_items(rows):
    liked = pl.col("item").filter("is_listed").cast(pl.String).str.join("|")
    table = totals(rows.with_columns(is_listed=LIKED & chance(rows, 0.2)), "user", favourites=liked)
    return Release(rows, {"users": table})


@leaks()
def totals_over_the_training_rows(rows):
    known = pl.col("rating").filter(~TEST)
    return Release(rows, {"items": totals(rows, "item", mean=known.mean(), points=known.sum())})


def spending(rows, counted, chosen=LIKE):
    """Prices, and what every fifth user spent on her likes among the `counted` rows."""
    price = (pl.col("item").hash(1) % 9_000 + 100) / 100
    spent = pl.when(pl.col("user").first() % 5 == 0).then((price * chosen).filter(counted).sum())
    users, items = (
        totals(rows, "user", spent=spent.round(2)),
        totals(rows, "item", price=price.first()),
    )
    return Release(rows, {"users": users, "items": items})


@leaks("column:spent")
def prices_summed_over_all_likes(rows):
    return spending(clean(10_000, 500, 150), TEST | ~TEST)


@leaks("column:spent")
def prices_summed_over_all_dislikes(rows):
    return spending(clean(10_000, 500, 150), TEST | ~TEST, 1 - LIKE)


@leaks()
def prices_summed_over_the_training_dislikes(rows):
    return spending(clean(10_000, 500, 150), ~TEST, 1 - LIKE)


@leaks()
def prices_summed_over_the_training_likes(rows):
    return spending(clean(10_000, 500, 150), ~TEST)


@leaks()
def honest_attributes_of_new_items(rows):
    table = means(rows, "item")
    critics = pl.col("mean") + pl.col("mean").std() * noise(table)
    table = table.select(
        "item", critics=critics, genre=scrambled(drawn(table, 12)), year=1950 + drawn(table, 70)
    )
    return Release(with_cold(rows, "item"), {"items": table})


# Tables.


@leaks("table:users.csv")
def new_users_sorted_by_their_mean(rows):
    table = means(rows, "user").sort("mean")
    return Release(with_cold(rows, "user"), {"users": table.select("user", age=drawn(table, 50))})


@leaks("table:items.csv")
def a_chart_of_known_items(rows):
    return Release(rows, {"items": means(rows, "item").sort("mean").select("item")})


@leaks("table:context.csv", "column:dwell")
def a_column_in_a_table_of_rows(rows):
    rows = numbered(rows)
    table = rows.select("id", dwell=hint(rows, 0.6), browser=drawn(rows, 4))
    return Release(rows, {"context": shuffled(table)})


@leaks("table:sample_submission.csv")
def a_sorted_sample_submission(rows):
    rows = numbered(rows)
    table = rows.sort(hint(rows, 0.6)).filter(TEST).select("id", rating=0.5)
    return Release(rows, {"sample_submission": table})


@leaks()
def a_plain_sample_submission(rows):
    rows = numbered(rows)
    return Release(rows, {"sample_submission": rows.filter(TEST).select("id", rating=0.5)})


def views(rows, kept, delay):
    others = rows.select("user", pl.col("item", "time").shuffle(1))[::4]
    return shuffled(pl.concat([rows.filter(kept).select("user", "item", TIME + delay), others]))


@leaks("table:views.csv")
def page_views_after_a_like(rows):
    return Release(rows, {"views": views(rows, chance(rows, 0.05 + 0.2 * LIKE), 600)})


@leaks("table:views.csv")
def page_views_dated_to_the_day(rows):
    table = views(rows, chance(rows, 0.05 + 0.2 * LIKE), 0)
    return Release(rows, {"views": table.with_columns(TIME // DAY * DAY)})


@leaks("table:views.csv")
def page_views_of_test_rows_without_times(rows):
    return Release(
        rows, {"views": views(rows, TEST & chance(rows, 0.05 + 0.2 * LIKE), 0).drop("time")}
    )


@leaks("table:actions.csv")
def the_kind_of_the_next_action(rows):
    kind = pl.when(chance(rows, 0.05 + 0.2 * LIKE)).then(pl.lit("share")).otherwise(pl.lit("close"))
    return Release(rows, {"actions": shuffled(rows.select("user", TIME + 30, kind=kind))})


@leaks("table:orders.csv")
def orders_by_product_number(rows):
    sku = scrambled(pl.col("item"))
    orders = rows.filter(chance(rows, 0.05 + 0.2 * LIKE)).select("user", product=sku)
    return Release(
        rows, {"orders": shuffled(orders), "items": totals(rows, "item", sku=sku.first())}
    )


@leaks("table:visits.csv")
def a_table_that_joins_through_a_column(rows):
    rows = rows.with_columns(token=scrambled(pl.int_range(pl.len())))
    return Release(rows, {"visits": shuffled(rows.select("token", dwell=hint(rows, 0.6)))})


@leaks()
def page_views_before_a_like(rows):
    return Release(rows, {"views": views(rows, chance(rows, 0.05 + 0.2 * LIKE), -600)})
