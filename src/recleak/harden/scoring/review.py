"""The organiser's own view: whose public lead the private rows do not bear out."""

from pathlib import Path

import numpy as np

from recleak.core.errors import InputError
from recleak.core.exhibits import Table
from recleak.core.intervals import Estimate, grouped_mean
from recleak.core.settings import Frozen
from recleak.harden.scoring.competition import Competition
from recleak.harden.scoring.jackknife import Blocks, exceeds
from recleak.harden.scoring.matching import PRIVATE, PUBLIC
from recleak.harden.scoring.standings import best_in_public
from recleak.harden.scoring.store import transaction
from recleak.metrics import get_metric


class TeamReview(Frozen):
    """A team's best public submission. A lead is its gain over the honest model."""

    team: str
    submission: int
    public_lead: float
    private_lead: float
    excess: Estimate
    """The public lead less the private one."""
    flagged: bool


class Review(Frozen):
    """Teams from the largest public lead to the smallest."""

    metric: str
    teams: tuple[TeamReview, ...]

    def table(self) -> Table:
        return Table(
            title=f"For you alone: leads over the honest model, in {get_metric(self.metric).label}",
            columns=("Team", "Submission", "Public", "Private", "Excess (95% interval)", "Flag"),
            rows=tuple(
                (t.team, t.submission, t.public_lead, t.private_lead, t.excess, "yes" * t.flagged)
                for t in self.teams
            ),
            note="A flagged team leads by more on the public rows than chance explains. Probing "
            "the board does that, and so does long tuning to it: a flag is a reason to look.",
        )


def review(competition: str | Path) -> Review:
    """Set each team's public lead over the honest model beside its private one.

    `competition` is the folder that `harden` wrote. The result tells about the private labels.
    """
    folder = Competition.at(competition)
    rules = folder.read_rules()
    if rules.format == 1:
        raise InputError(f"{folder.root} is from recleak 0.1, which stored no honest model.")
    honest, metric = Blocks.read(folder.baseline).honest, rules.metric
    if PRIVATE not in honest:
        raise InputError("This competition has no private rows.")
    with transaction(folder.store) as store:
        entries = [best_in_public(made, metric) for made in store.by_team().values()]
        blocks = [store.blocks(entry) for entry in entries]
    teams = []
    for entry, own in zip(entries, blocks, strict=True):
        public, private = (metric.sign * (own[part] - honest[part]) for part in (PUBLIC, PRIVATE))
        (is_beyond_chance,) = exceeds(np.array([public - private]), tests=len(entries))
        teams.append(
            TeamReview(
                team=entry.team,
                submission=entry.number,
                public_lead=public.mean(),
                private_lead=private.mean(),
                excess=grouped_mean(public - private, None),
                flagged=bool(is_beyond_chance),
            )
        )
    teams.sort(key=lambda team: -team.public_lead)
    return Review(metric=metric.name, teams=tuple(teams))
