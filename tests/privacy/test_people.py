"""Re-identification, membership and attributes: found where they are, and only there."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace
from typing import ClassVar

import numpy as np
import polars as pl
import pytest

from recleak import PrivacySettings, Ratings, audit_privacy
from recleak.data.loading import load_split
from recleak.privacy.attacks.base import Guess
from recleak.privacy.attacks.linkage import AuxiliaryKnowledge, link
from recleak.privacy.evaluation.cohorts import invented_cohorts
from recleak.privacy.schemes import Ldp
from tests.privacy.samples import tasteful, truth

PEOPLE = ("re-identification", "membership", "attributes")


@cache
def townsfolk():
    """People whose group shows in what they rate, and whose height shows nowhere."""
    ratings = tasteful(600, 200)
    rated = truth(ratings).matrix(np.ones(len(ratings))).toarray()
    taste = np.linalg.svd(rated - rated.mean(axis=0), full_matrices=False)[0][:, 1]
    height = np.random.default_rng(0).integers(2, size=len(taste)) * 1.0
    attributes = pl.DataFrame({"group": np.where(taste > 0, "a", "b"), "height": height})
    return replace(ratings, user_attributes=attributes)


def audit(data, scheme, **options):
    return audit_privacy(data, PrivacySettings(scheme=scheme, **options))


def verdicts(report):
    return [report.finding(name).verdict for name in PEOPLE]


def test_a_plain_release_gives_people_away_and_is_a_what_if_unless_described():
    described, what_if = audit(townsfolk(), "none"), audit(townsfolk(), None)
    assert verdicts(described) == verdicts(what_if) == ["leak"] * 3
    assert (len(described.leaks), len(what_if.leaks)) == (3, 0)
    found = described.finding("re-identification")
    curve = found.figures["singled_out"]["likes"]
    assert curve[0] < 0.1 < 0.95 < curve[3] == pytest.approx(found.attacked, abs=1e-4)
    assert found.figures["with_mistakes"][3] < curve[3]
    assert found.figures["learnt"]["recall"] == found.figures["learnt"]["precision"] == 1
    worst = found.figures["worst_off_people"]
    assert worst["low"] < worst["value"] == round(600 * curve[1]) < worst["high"]
    assert described.finding("attributes").figures["gains"]["height"] > 0.4


def test_a_masked_release_tells_only_the_attributes_that_show_in_a_history():
    report = audit(townsfolk(), "ldp", epsilon=5)
    assert verdicts(report) == ["leak"] * 3
    gains = report.finding("attributes").figures["gains"]
    assert gains["group"] > 0.05 > abs(gains["height"])


def test_a_release_of_noise_gives_nobody_away():
    assert verdicts(audit(townsfolk(), "ldp", epsilon=0.02)) == ["none-found"] * 3


def test_a_whole_history_finds_members_whom_a_few_items_do_not():
    figures = audit(townsfolk(), "ldp", epsilon=1.5).finding("membership").figures
    assert figures["auc_from_whole_history"] > figures["auc_from_known_items"] + 0.15


def crowd(**columns):
    """Four hundred people with the same three items."""
    user, item = np.divmod(np.arange(1200), 3)
    return Ratings.from_columns(user=user, item=item, **columns)


def test_people_with_one_history_hide_one_another_unless_dates_or_attributes_differ():
    assert verdicts(audit(crowd(), "none")) == ["none-found", "none-found", "not-applicable"]
    days = np.random.default_rng(0).integers(3000, size=1200)
    assert audit(crowd(time=days * 86_400 * 10**9), "none").findings[0].attacked > 0.99
    towns = pl.DataFrame({"town": [str(min(person, 100)) for person in range(400)]})
    found = audit(replace(crowd(), user_attributes=towns), "none").findings[0]
    assert (found.verdict, found.attacked, found.figures["unique_attributes"]) == (
        "leak",
        0.25,
        0.25,
    )


def test_members_are_not_found_by_a_trace_of_their_own_removal():
    """Each person has one item, which a few others have too."""
    item = np.random.default_rng(0).integers(250, size=1000)
    found = audit(Ratings.from_columns(user=np.arange(1000), item=item), "none").findings[1]
    # Her presence adds one to a Poisson count with a mean of about 3, which is worth this much.
    assert found.attacked == pytest.approx(0.66, abs=0.05)


def test_an_implicit_log_is_audited_on_its_items():
    events = tasteful().without_ratings()
    assert audit(events, None).finding("re-identification").attacked > 0.8
    masked = audit(events, "ldp", epsilon=5)
    assert masked.finding("who-rated-what").verdict == "leak"
    assert masked.finding("how-they-rated").verdict == "not-applicable"


def test_in_lists_of_candidates_a_person_is_known_by_what_she_chose():
    chosen = np.tile([1, 1, 0], 400)
    shown = np.where(chosen, np.arange(1200) % 3, np.arange(1200) + 3)
    lists = Ratings.from_columns(user=np.arange(1200) // 3, item=shown, rating=chosen)
    assert audit(lists, "none").findings[0].attacked == 1
    lists = replace(lists, query=lists.user, query_ids=lists.user_ids)
    assert audit(lists, "none").findings[0].attacked == 0


class Invented(Ldp):
    """Rows drawn from the members' own, from a model of them, or from nothing that is theirs."""

    invents_users: ClassVar[bool] = True
    source: str

    def suited_to(self, truth):
        return self

    def _mask(self, cells, key):
        rated, rng = (
            cells.matrix(np.ones(len(cells))).toarray(),
            np.random.default_rng([*key.secret]),
        )
        chance = 0.9 * rated if self.source == "rows" else np.full(rated.shape, 0.1)
        if self.source == "whims":
            chance = chance * rng.exponential(size=cells.n_items)
        if self.source == "model":
            chance = rng.multivariate_normal(rated.mean(axis=0), np.cov(rated.T), len(rated))
        return cells.at_pairs(np.flatnonzero(rng.random(rated.shape) < chance))


@pytest.mark.parametrize(
    ("source", "expected"),
    [("rows", ["leak", "leak"]), ("model", ["none-found", "leak"])],
)
def test_invented_users_are_no_defence_where_they_remember_real_ones(source, expected):
    report = audit(townsfolk(), Invented(source=source))
    assert verdicts(report)[:2] == expected
    assert report.finding("who-rated-what").verdict == "not-applicable"


def test_invented_users_who_owe_nothing_to_the_data_raise_no_alarm():
    report = audit(townsfolk(), Invented(source="nothing"))
    assert not report.leaks
    assert report.finding("membership").attacked == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_the_luck_of_each_draw_is_not_taken_for_membership(seed):
    settings = PrivacySettings(scheme=Invented(source="whims"))
    assert audit_privacy(tasteful(200, 100), settings, seed=seed).findings[1].verdict != "leak"


def test_linkage_scores_equal_the_likelihood_ratio_by_brute_force():
    cells, rng = truth(tasteful(60, 40)), np.random.default_rng(0)
    guess = Guess(cells, rng.normal(size=len(cells)), rng.random(len(cells)))
    item, liked = np.array([3, 17, 20]), np.array([True, False, True])
    facts = AuxiliaryKnowledge(1, np.zeros(3, int), np.arange(3), item, liked, None)
    (matches,) = link(guess, facts, [3], "likes", show_rate=0.9)
    real, likes = (cells.matrix(each).toarray() for each in (guess.p_real, guess.p_like))
    chance = (real / real.sum(axis=1, keepdims=True))[:, item] * np.where(
        liked, likes[:, item], 1 - likes[:, item]
    )
    scores = np.log((0.9 * chance / chance.mean(axis=0) + 0.1) / 0.1).sum(axis=1)
    assert matches.rows[0].tolist() == np.argsort(-scores)[:8].tolist()
    assert matches.scores[0] == pytest.approx(np.sort(scores)[::-1][:8], rel=1e-4)


def test_published_attributes_that_cannot_be_scored_stay_open():
    blank = pl.Series([None] * 400, dtype=pl.Float64)
    people = replace(
        crowd(), user_attributes=pl.DataFrame({"name": map(str, range(400)), "age": blank})
    )
    assert verdicts(audit(people, "none")) == ["leak", "none-found", "inconclusive"]


def test_exact_counts_give_members_away_and_noise_on_them_helps():
    exact, noisy = (
        audit(tasteful(), "synthetic", blur=0.7, count_noise=noise).finding("membership")
        for noise in (0, 6)
    )
    assert exact.verdict == "leak"
    assert exact.attacked > max(noisy.attacked + 0.03, 0.65)


def test_the_reference_is_as_far_from_a_releases_people_as_the_population_is():
    cells = truth(tasteful(80, 40))
    scheme = SimpleNamespace(mask=lambda people, key: people)
    cohort = invented_cohorts(cells, scheme, 0)[0]
    in_reference = cells.user_ids.is_in(cohort.reference.user_ids.implode()).to_numpy()
    assert not (in_reference & cohort.is_target).any()
    for release in cohort.releases:
        is_member = cells.user_ids.is_in(release.cells.user_ids.implode()).to_numpy()
        weights = is_member / is_member.sum() - in_reference / in_reference.sum()
        assert weights @ weights == pytest.approx(1 / is_member.sum())


def test_times_that_only_the_training_part_has_are_searched():
    split = load_split(crowd(time=np.arange(1200) * 10**15, rating=np.arange(1200) % 2))
    timeless = replace(split, test=replace(split.test, time=None))
    assert "dates" in audit(timeless, "none").findings[0].attacker_knows


@pytest.mark.parametrize(("source", "verdict"), [("rows", "leak"), ("model", "none-found")])
def test_chance_matches_in_a_narrow_catalogue_neither_hide_copies_nor_raise_doubt(source, verdict):
    found = audit(tasteful(900, 40), Invented(source=source)).findings[0]
    assert (found.verdict, found.baseline <= 0.01) == (verdict, True)
