"""Why a release was chosen, or refused."""

from recleak.privacy.cells import Cells
from recleak.privacy.schemes import Scheme
from recleak.report.findings import Finding
from recleak.report.formats import metric_label, score_text
from recleak.report.wording.names import title

ACCEPTED = "This release fails its audit. Its owner accepted that, with --accept-leak."
KEPT_IDS = (
    "User ids are released as they are. Whoever knows a person's id has her row, with no attack."
)


def choice_note(scheme: Scheme, lift_kept: float | None, failed: list[Scheme]) -> str:
    note = f"No scheme was named, so {scheme} was chosen."
    if failed:
        note += f" These were tried too, and gave more away: {'; '.join(map(str, failed))}."
    if lift_kept is None:
        return f"{note} Even on the true data, no recommender beat the most popular items."
    if lift_kept <= 0:
        return f"{note} A recommender trained on it does no better than the most popular items."
    return (
        f"{note} A recommender trained on it keeps {lift_kept:.0%} of its lead over simply "
        "recommending the most popular items."
    )


def coverage_note(truth: Cells, release: Cells) -> str:
    """For a release of invented users."""
    is_covered = release.per_item > 0
    return (
        f"The release has {release.n_users:,} invented users for the {truth.n_users:,} real ones. "
        f"It covers the {is_covered.sum():,} most popular of the {truth.n_items:,} items, which "
        f"have {is_covered[truth.item].mean():.0%} of the real rows."
    )


def refusal(scheme: Scheme, leaks: tuple[Finding, ...], *, was_chosen: bool) -> str:
    gains = "\n".join(
        f"  {title(leak.name)}: from {score_text(leak, leak.baseline)} to "
        f"{score_text(leak, leak.attacked)} ({metric_label(leak)}), "
        f"where a gain of {leak.tolerance:g} is tolerated"
        + (f", and one of {leak.high:.3f} is not ruled out" if leak.verdict != "leak" else "")
        for leak in leaks
    )
    other = "" if was_chosen else "Leave out --scheme and its settings to get one that passes. "
    return (
        f"Nothing was written, since {scheme} fails its own audit.\n{gains}\n{other}To accept "
        "this, state the gain that you accept with --tolerance, or add --accept-leak."
    )


def useless_refusal(scheme: Scheme) -> str:
    return (
        f"Nothing was written. The only release that hides these people is {scheme}, and a "
        "recommender trained on it does no better than the most popular items. Mask the data of "
        "more people, state the gain that you accept with --tolerance, or name that scheme and "
        "its settings to write it anyway."
    )
