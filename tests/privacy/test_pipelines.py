"""`unmask` on the files that other pipelines write: stars, new ids, uneven fakes, false claims."""

from functools import cache

import numpy as np
import polars as pl
import pytest

from recleak import InputError, mask, unmask
from recleak.cli.app import run
from recleak.metrics.auc import auc
from tests.privacy import oracle
from tests.privacy.samples import foreign_release, published, tasteful, truth

KNOWN = {"theta": 0.65, "groups": 3, "beta": 0.1}
SIZE = (300, 400)


@cache
def stars():
    """Users by items, with 0 for unrated."""
    signs, rng = oracle.dense(truth(tasteful(*SIZE))), np.random.default_rng(0)
    return np.abs(signs) * np.where(signs > 0, rng.integers(4, 6, SIZE), rng.integers(1, 4, SIZE))


def rows_of(grid, shown=None):
    user, item = np.nonzero(grid if shown is None else shown)
    return pl.DataFrame({"user": user, "item": item, "rating": grid[user, item]})


def padded(values, counts=30, weights=1.0):
    """The stars with fakes of these values, and which rows are real."""
    rated = stars() > 0
    draw = np.where(rated, np.inf, np.random.default_rng(1).exponential(size=SIZE) / weights)
    shown = rated | (draw.argsort(axis=1).argsort(axis=1) < np.reshape(counts, (-1, 1)))
    return rows_of(np.where(rated, stars(), values) * 1.0, shown), rated[shown]


def means(axis):
    return stars().sum(axis, keepdims=True) / (stars() > 0).sum(axis, keepdims=True)


def own_values():
    rng = np.random.default_rng(2)
    return np.array([rng.choice(row[row > 0], SIZE[1]) for row in stars()])


def p_real(result):
    return result.guesses["p_real"].to_numpy()


@pytest.mark.parametrize(("axis", "decimals"), [(1, 6), (1, 1), (0, 2)])
def test_decoys_that_carry_a_mean_are_told_even_where_their_items_pass(axis, decimals):
    rows, real = padded(means(axis).round(decimals), weights=(stars() > 0).mean(axis=0))
    result = unmask(rows)
    assert np.all(p_real(result)[~real] < 0.5)
    assert np.mean(p_real(result)[real] > 0.5) > 0.97
    assert result.report.finding("values").verdict == "leak"


def test_a_constant_value_is_learnt_from_the_even_fakes_that_carry_it():
    rows, real = padded(3)
    assert auc(real, p_real(unmask(rows))) > auc(real, p_real(unmask(rows.drop("rating")))) + 0.08


@pytest.mark.parametrize("known", [None, "truth"])
def test_values_drawn_like_the_users_own_raise_no_alarm(known):
    result = unmask(padded(own_values())[0], truth=known and rows_of(stars()))
    assert result.report.finding("values").verdict == "none-found"


def test_noise_on_the_stars_is_no_mark_and_hides_few_likes():
    rows, real = padded(own_values())
    noise = np.random.default_rng(3).normal(0, 0.5, len(rows)).round(1)
    result = unmask(rows.with_columns(pl.col("rating") + noise), truth=rows_of(stars()))
    assert auc(real, p_real(result)) > 0.8
    assert result.report.finding("values").verdict == "none-found"
    assert result.report.finding("how-they-rated").attacked > 0.8


def test_a_ratio_of_decoys_is_recognised_in_a_file_with_no_values():
    rows, real = padded(1, counts=(stars() > 0).sum(axis=1))
    result = unmask(rows.drop("rating"), truth=rows_of(stars()))
    assert [(each.name, each.value) for each in result.settings] == [("ratio", 1)]
    assert p_real(result).sum() == pytest.approx(real.sum(), rel=0.02)
    assert result.report.finding("who-rated-what").verdict == "leak"
    assert result.report.finding("how-they-rated").verdict == "none-found"


def test_uneven_fakes_are_not_called_real_and_the_report_is_of_the_guesses():
    rng, popularity = np.random.default_rng(0), 0.6 / np.arange(1, SIZE[1] + 1) ** 0.9
    rated = rng.random(SIZE) < popularity
    # Half of the users get some well-known items, as if to blur a gender.
    shown = rated | (rng.random(SIZE) < 0.4) & np.outer(
        np.arange(SIZE[0]) % 2, (popularity > 0.02) & (popularity < 0.05)
    ).astype(bool)
    values, real = rng.integers(2, size=SIZE), rated[shown]
    result = unmask(rows_of(values, shown), truth=rows_of(values, rated))
    assert "does not fit" in " ".join(result.report.notes)
    finding = result.report.finding("who-rated-what")
    assert finding.figures["auc"] == pytest.approx(auc(real, p_real(result)), abs=1e-3)
    assert finding.figures["auc"] >= 0.5
    assert "does not fit" in finding.reason


def test_a_column_that_marks_the_fakes_is_open_without_the_truth_and_found_with_it():
    rows = foreign_release()
    other = np.random.default_rng(0).integers(5, size=len(rows))
    rows = rows.select("user", "item", "rating", device=pl.col("real").cast(str), shelf=other)
    assert unmask(rows, **KNOWN).report.finding("column:device").verdict == "inconclusive"
    report = unmask(rows, truth=tasteful(), **KNOWN).report
    assert [report.finding(f"column:{name}").verdict for name in ("device", "shelf")] == [
        "leak",
        "none-found",
    ]


def test_renumbered_ids_are_refused_without_their_map_and_scored_with_it(tmp_path):
    rows, rng = published(foreign_release()), np.random.default_rng(0)
    users, items = rng.permutation(300), rng.permutation(150)
    renamed = rows.with_columns(user=users[rows["user"]])
    with pytest.raises(InputError, match="--id-map"):
        unmask(renamed, truth=tasteful(), **KNOWN)
    pl.DataFrame({"new": users, "old": range(300)}).write_csv(
        tmp_path / "map.csv", include_header=False
    )
    result = unmask(
        renamed.with_columns(item=items[rows["item"]]),
        truth=tasteful(),
        id_map=tmp_path / "map.csv",
        item_map=pl.DataFrame({"old": range(150), "new": items}),
        **KNOWN,
    )
    assert "not scored" not in " ".join(result.report.notes)
    plain = unmask(rows, truth=tasteful(), **KNOWN).report.finding("who-rated-what")
    assert result.report.finding("who-rated-what").attacked == pytest.approx(
        plain.attacked, abs=0.02
    )


def test_the_key_matches_the_pseudonyms_of_a_release(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows_of(stars()).write_csv("true.csv")
    mask("true.csv", scheme="ldp", epsilon=3, accept_leak=True, out="public/m.csv", key="key/k")
    command = "unmask public/m.csv --out guesses.csv --truth true.csv"
    assert run(command.split()) == 2
    assert "--key" in capsys.readouterr().err
    assert run(f"{command} --key key/k --fail-on-leak".split()) == 1
    assert "epsilon 3 (from its settings file)" in " ".join(capsys.readouterr().out.split())


def randomized(epsilon, *, spares_ratings=False):
    grid, rng = oracle.dense(truth(tasteful(*SIZE))), np.random.default_rng(0)
    is_redrawn = (rng.random(SIZE) < 3 / (np.exp(epsilon) + 2)) & ~(spares_ratings & (grid != 0))
    shown = np.where(is_redrawn, rng.integers(-1, 2, SIZE), grid)
    return rows_of(1 * (shown > 0), shown)


@pytest.mark.parametrize(
    ("rows", "verdict", "least", "most"),
    [
        ({"epsilon": 2}, "none-found", 1.8, 2),
        ({"epsilon": 3}, "leak", 2.7, 3),
        ({"epsilon": 2, "spares_ratings": True}, "leak", 6, np.inf),
    ],
)
def test_a_claimed_epsilon_is_held_against_the_file(rows, verdict, least, most):
    finding = unmask(randomized(**rows), epsilon=2, truth=tasteful(*SIZE)).report.finding("epsilon")
    assert finding.verdict == verdict
    assert least < finding.figures["at_least"] <= most


@pytest.mark.parametrize(
    "options", [{}, {"beta": 0.5}, {"beta_max": 1.0}, {"epsilon": 1}, {"scheme": "padded"}]
)
@pytest.mark.parametrize("scale", [2, 5])
def test_a_grid_with_no_empty_cell_gets_probabilities(options, scale):
    rng = np.random.default_rng(0)
    grid = rng.integers(scale, size=(30, 20))
    rows = rows_of(grid, np.ones_like(grid))
    result = unmask(rows, truth=rows.filter(rng.random(600) < 0.3), **options)
    chances = result.guesses.select("p_real", "p_like").to_numpy()
    assert np.all((chances >= 0) & (chances <= 1))
    assert result.report.to_json()
