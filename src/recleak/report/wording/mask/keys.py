"""What the releases under one key show together, and what became of the key."""

from pathlib import Path

from recleak.privacy.evaluation.difference import Difference
from recleak.privacy.schemes import Scheme
from recleak.report.findings import Finding

UNRECORDED = (
    "This key is from recleak 0.1, which recorded neither settings nor data, so this release "
    "repeats the noise and the ids of its last. Compare the two files. If they differ, do not "
    "publish this one: the cells that differ give real rows away, and the pair has no finite "
    "epsilon. From now on the key is bound to these settings."
)
REPEATED = "The data is that of an earlier release with this key, so this one repeats it."


def key_note(path: Path | None, *, is_new: bool, is_seeded: bool) -> str:
    if path is not None:
        return (
            f"{'Made a new key in' if is_new else 'Reused the key in'} {path}. Keep it private, "
            "and use it for every later release of these users."
        )
    if is_seeded:
        return "This release came from --seed: whoever guesses the seed can undo it."
    return (
        "No key was kept, so nothing here holds for this release together with another of the same "
        "users. If you will release again, mask with --key FILE instead."
    )


def composition_note(scheme: Scheme, releases: int) -> str:
    return (
        f"This key has now made {releases} releases of different data, each by {scheme} with fresh "
        "noise. What they show adds up, so everything here is for all of them together, taken as "
        f"one release by {scheme.together(releases)}."
    )


def pair_check(bound: float) -> str:
    return (
        f"A check on random secrets puts the epsilon of two such releases at {bound:.2f} or more."
    )


def difference_finding(difference: Difference) -> Finding:
    measured, counts = difference.measurement, difference.counts
    changes = ", ".join(f"{count:,} {change}" for change, count in counts.items())
    reason = f"Of the cells of users and items that both releases cover, {changes}."
    if counts[difference.change]:
        reason += (
            f" Of those that {difference.change}, {measured.attacked:.0%} are real rows, "
            f"against {measured.baseline:.0%} of all that these users show."
        )
    return Finding.of(
        "privacy",
        "release-difference",
        measured,
        question="Does comparing this release with the last one show what has changed?",
        attacker_knows="This release, and the last one that was made with the same key.",
        reason=reason,
        fix="This scheme cannot hide a change: kept fakes show it, and fresh fakes would cancel. "
        "Publish only users who were in no earlier release.",
    )
