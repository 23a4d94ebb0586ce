"""Attack the masked files of any pipeline, and score the attack if their truth is at hand."""

from dataclasses import dataclass, replace

from recleak.core.measurement import Measurement
from recleak.data.ratings import Ratings
from recleak.privacy.audit import audit_release
from recleak.privacy.cell_ids import on_grid
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.tolerances import share_tolerance
from recleak.privacy.result import PrivacyResult
from recleak.privacy.unmasking.assumptions import Given
from recleak.privacy.unmasking.claimed_epsilon import EpsilonTest, check_epsilon
from recleak.privacy.unmasking.files import AttackedFile, attack_file, compare_files
from recleak.privacy.unmasking.matching import Truth, require_match


@dataclass(frozen=True)
class UnmaskResult:
    files: list[AttackedFile]
    faults: dict[str, Measurement]
    """Each on the file that shows it most."""
    scored: PrivacyResult | None = None
    """The first file against the truth, if that was given."""
    epsilon: EpsilonTest | None = None
    unscored_ratings: int = 0
    """True ratings whose user or item the file never names."""


def unmask_files(
    tables: list[Ratings],
    scheme: str,
    given: Given,
    truth: Truth | None,
    *,
    tolerance: float | None,
    seed: int,
    is_stated: bool = False,
) -> UnmaskResult:
    """`is_stated` says that the settings were read from beside the file."""
    files = [attack_file(table, scheme, given, seed) for table in tables]
    if is_stated:
        files = [replace(file, assumed=file.assumed.as_stated()) for file in files]
    if len(files) > 1:
        files = [compare_files(file, files) for file in files]
    limit = share_tolerance(tolerance)
    if truth is None:
        return UnmaskResult(files, _worst_faults(files, [None] * len(files), limit))
    truths = [on_grid(truth.cells, file.guess.cells) for file in files]
    for file, rated in zip(files, truths, strict=True):
        require_match(rated, file.guess.cells, file.assumed.noise)
    rated, guess, assumed = truths[0], files[0].guess, files[0].assumed
    scored = audit_release(
        rated,
        guess.cells,
        assumed.scheme,
        tolerance=tolerance,
        seed=seed,
        attributes=truth.attributes,
        blind=guess,
    )
    result = UnmaskResult(
        files, _worst_faults(files, [*truths], limit), scored, None, len(truth.cells) - len(rated)
    )
    if "epsilon" not in given:
        return result
    users = rated.per_user > 0
    return replace(
        result,
        epsilon=check_epsilon(rated.of_users(users), guess.cells.of_users(users), given["epsilon"]),
    )


def _worst_faults(
    files: list[AttackedFile], truths: list[Cells | None], tolerance: float
) -> dict[str, Measurement]:
    worst: dict[str, Measurement] = {}
    for file, truth in zip(files, truths, strict=True):
        sample = file.guess.cells.of_users(file.sampled)
        real = None if truth is None else truth.of_users(file.sampled).holds(sample)
        for fault in file.faults:
            found = fault.measure(sample, real, tolerance)
            worst[fault.name] = max(worst.get(fault.name, found), found, key=lambda m: m.gain.value)
    return worst
