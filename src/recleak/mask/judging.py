"""Attack a release together with those that its key has made before."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from recleak.core.seeds import DEFAULT_SEED
from recleak.data.ratings import Ratings
from recleak.privacy.audit import audit_release
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.difference import compare
from recleak.privacy.evaluation.epsilon import measure_epsilon
from recleak.privacy.evaluation.tolerances import share_tolerance
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import Ldp, Scheme
from recleak.privacy.sweep import by_usefulness
from recleak.report.findings import AuditResult, Finding
from recleak.report.wording.mask import keys as wording
from recleak.report.wording.mask.release import choice_note
from recleak.report.wording.privacy.section import privacy_section


@dataclass(frozen=True)
class Proposal:
    """A release that is not yet written. It is made and attacked when first asked for."""

    ratings: Ratings
    truth: Cells
    scheme: Scheme
    key: Key
    tolerance: float | None

    @cached_property
    def release(self) -> Cells:
        return self.scheme.mask(self.truth, self.key)

    @cached_property
    def releases(self) -> list[str]:
        """Those of the key, with this one."""
        return list(dict.fromkeys([*self.key.releases, self.scheme.digest(self.truth)]))

    @cached_property
    def section(self) -> AuditResult:
        truth, together = self.truth, self.scheme.together(len(self.releases))
        if together.invents_users:
            attacked = truth
        elif together is self.scheme or len(self.releases) == 1:
            attacked = self.release
        else:
            attacked = together.mask(truth, Key.from_seed(DEFAULT_SEED))
        section = privacy_section(
            audit_release(
                truth, attacked, together, tolerance=self.tolerance, attributes=self.ratings
            ),
            self.ratings,
        )
        findings = section.findings
        if self.key.latest is not None and len(self.releases) > 1:
            tolerance = share_tolerance(self.tolerance)
            difference = compare(self.key.latest, truth, self.release, tolerance)
            findings += (wording.difference_finding(difference),)
        notes = (*self._key_notes(together), *section.notes)
        return section.model_copy(update={"findings": findings, "notes": notes})

    @property
    def uncleared(self) -> tuple[Finding, ...]:
        """The findings whose gain may reach its tolerance, whether or not it surely does."""
        return tuple(
            f
            for f in self.section.findings
            if f.is_open and f.high is not None and f.high >= (f.tolerance or 0)
        )

    @property
    def shortfall(self) -> tuple[float, int]:
        """The most that a gain passes its tolerance by, and how many findings are not cleared."""
        excesses = ((f.gain or 0) - (f.tolerance or 0) for f in self.uncleared)
        return max([0.0, *excesses]), len(self.uncleared)

    def _key_notes(self, together: Scheme) -> Iterator[str]:
        if self.key.from_format_1 and self.key.settings is None:
            yield wording.UNRECORDED
        if self.key.releases == self.releases:
            yield wording.REPEATED
        if together is not self.scheme and len(self.releases) > 1:
            yield wording.composition_note(self.scheme, len(self.releases))
            if isinstance(self.scheme, Ldp):
                bound, _ = measure_epsilon(self.scheme, seed=DEFAULT_SEED, releases=2)
                yield wording.pair_check(bound)


@dataclass(frozen=True)
class SchemeChoice:
    proposal: Proposal
    note: str
    is_useless: bool
    """A recommender that is trained on the release does no better than popularity."""


def most_useful(ratings: Ratings, truth: Cells, key: Key, tolerance: float | None) -> SchemeChoice:
    """The first setting that is cleared, or else the closest to it."""
    tried = []
    for scheme, lift_kept in by_usefulness(truth, tolerance=tolerance, seed=DEFAULT_SEED):
        tried.append((Proposal(ratings, truth, scheme, key, tolerance), lift_kept))
        if not tried[-1][0].uncleared:
            break
    chosen, lift_kept = min(tried, key=lambda pair: pair[0].shortfall)
    others = [proposal.scheme for proposal, _ in tried if proposal is not chosen]
    note = choice_note(chosen.scheme, lift_kept, others)
    return SchemeChoice(chosen, note, lift_kept is not None and lift_kept <= 0)
