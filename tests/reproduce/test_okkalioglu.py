import pytest

from recleak.core.errors import InputError
from recleak.core.parallel import workers
from recleak.privacy.schemes import Grouped
from recleak.reproduce.okkalioglu import reproduce_okkalioglu
from tests.privacy.samples import featureless, tasteful, truth


def outcome(result, start):
    return next(claim for claim in result.claims if claim.statement.startswith(start))


def test_every_figure_is_drawn_and_claims_are_judged_by_measurement():
    result = reproduce_okkalioglu(tasteful(), repeats=3, seed=0)
    names = [figure.name for figure in result.figures]
    assert names == [*(f"figure-{number}" for number in range(1, 6)), "ours"]
    assert outcome(result, "With constant beta, CAR falls").outcome == "holds"
    assert outcome(result, "That is because").outcome == "does not hold"
    assert "activity alone" in " ".join(result.notes)
    with workers(jobs=1):
        assert reproduce_okkalioglu(tasteful(), repeats=3, seed=0) == result


def test_on_random_ratings_the_attack_is_near_chance():
    claim = outcome(reproduce_okkalioglu(featureless(), repeats=2, seed=0), "At beta 0.03")
    real, shown = len(truth(featureless())), Grouped().expected_cells(truth(featureless())).sum()
    assert claim.chance == pytest.approx(real / shown, abs=0.01)
    assert claim.measured.value == pytest.approx(claim.chance, abs=0.02)


def test_one_repeat_has_no_interval():
    with pytest.raises(InputError, match="repeats"):
        reproduce_okkalioglu(tasteful(), repeats=1)
