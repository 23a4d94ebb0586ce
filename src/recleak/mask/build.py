"""Make a masked release, attack it, and write it if it holds."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from recleak.core.errors import InputError, LeakError
from recleak.core.parallel import one_thread
from recleak.data.checks import require_labels
from recleak.data.loading import Source, load
from recleak.data.ratings import Ratings
from recleak.mask.description import Description
from recleak.mask.files import Targets, published
from recleak.mask.judging import Proposal, most_useful
from recleak.privacy.cell_ids import ROLES
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.trial import MIN_USERS
from recleak.privacy.histories import histories
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import SCHEMES, Padded, Scheme, make_scheme
from recleak.privacy.settings import PrivacySettings
from recleak.report.document import Report
from recleak.report.wording.mask import release as wording


@dataclass(frozen=True, eq=False)
class Masked:
    scheme: Scheme
    key: Key = field(repr=False)
    """Keep this one, in private, for every later release of these users."""
    key_is_new: bool
    audit: Report | None
    """What the strongest attack recovers from this release, and from those before it."""
    description: Description = field(repr=False)
    """What its recipient needs to know."""
    coded: pl.DataFrame = field(repr=False)
    """`ratings` with its ids as enums, which take far less memory."""

    @cached_property
    def ratings(self) -> pl.DataFrame:
        """The release, sorted: user, item and, unless the log is implicit, a rating."""
        return self.coded.cast(dict.fromkeys(ROLES, pl.String))


@one_thread()
def mask(
    data: Source,
    *,
    scheme: str | Scheme | None = None,
    out: str | Path | None = None,
    key: Key | str | Path | None = None,
    keep_ids: bool = False,
    tolerance: float | None = None,
    accept_leak: bool = False,
    report: str | Path | None = None,
    overwrite: bool = False,
    seed: int | None = None,
    attack: bool = True,
    **options: object,
) -> Masked:
    """Mask every rating, with `options` as the settings of the named scheme.

    With no `scheme`, it is the most useful setting that passes the audit. A release that the
    audit does not clear, or a chosen one that is of no use, raises `LeakError`, short of
    `accept_leak`. `out` is the file to write, and `report` a folder for its audit. `key` is a
    `Key`, or a file that is made if missing: it is bound to the scheme and its settings, and
    records this release. `seed` is for tests: whoever guesses it can undo the release. To set how
    `data` is read, pass the result of `load`.

    `keep_ids` releases the user ids in place of pseudonyms, `tolerance` is the largest gain that
    you accept, and `overwrite` lets `out` replace a file. Turning `attack` off skips the audit.

    >>> frame = pl.DataFrame({"user": ["a", "a", "b"], "item": [1, 2, 3], "rating": [5, 1, 4]})
    >>> mask(frame, scheme="grouped", beta=0.5, attack=False).ratings.columns
    ['user', 'item', 'rating']
    """
    if key is not None and seed is not None:
        raise InputError("Give a key or a seed, not both.")
    if not attack and (report or (out and not accept_leak)):
        raise InputError(
            "With attack=False there is no report, and writing needs accept_leak=True."
        )
    named, tolerance = _named(scheme, options), PrivacySettings(tolerance=tolerance).tolerance
    targets = Targets.of(None if isinstance(key, Key) else key, out, report, overwrite=overwrite)
    ratings = load(data)
    truth, fresh = cells_to_mask(ratings), Key.fresh() if seed is None else Key.from_seed(seed)
    with targets.drafts(ratings.reading.files) as drafts:
        key = key if isinstance(key, Key) else targets.read_key() or fresh
        keep_ids, notes = _keeps_ids(key, keep_ids), []
        if (bound := _bound_scheme(key, named, truth)) is None:
            require_users(truth)
            choice = most_useful(ratings, truth, key, tolerance)
            proposal, is_useless = choice.proposal, choice.is_useless
            notes.append(choice.note)
        else:
            proposal, is_useless = Proposal(ratings, truth, bound, key, tolerance), False
        scheme = proposal.scheme
        has_pseudonyms = not keep_ids and not scheme.invents_users
        if scheme.invents_users:
            notes.append(wording.coverage_note(truth, proposal.release))
        elif keep_ids:
            notes.append(wording.KEPT_IDS)
        audit = _report(proposal, notes, accept_leak) if attack else None
        if attack and not accept_leak:
            if uncleared := proposal.uncleared:
                raise LeakError(wording.refusal(scheme, uncleared, was_chosen=bound is None), audit)
            if is_useless:
                raise LeakError(wording.useless_refusal(scheme), audit)
        release = proposal.release
        used = replace(key, settings=scheme.options, keeps_ids=keep_ids, releases=proposal.releases)
        scheme.remember(used, truth, release)
        names = key.pseudonyms(release.user_ids) if has_pseudonyms else None
        table = published(release, names, implicit=scheme.implicit)
        description = Description(
            settings=scheme.options,
            users=truth.n_users,
            items=truth.n_items,
            pseudonyms=has_pseudonyms,
        )
        drafts.write(used, table, description, audit)
    # The caller's own key must know of this release, or her next would not be judged with it.
    vars(key).update(vars(used))
    return Masked(scheme, key, key is fresh, audit, description, table)


def cells_to_mask(ratings: Ratings) -> Cells:
    """A log whose ratings are all the same is an implicit one."""
    ratings = histories(ratings)
    if ratings.rating is not None and len(ratings) and ratings.rating.min() == ratings.rating.max():
        ratings = ratings.without_ratings()
    if ratings.rating is not None:
        require_labels(ratings, min_rows=1)
    return Cells.of(ratings)


def require_users(truth: Cells) -> None:
    if truth.n_users < MIN_USERS:
        raise InputError(
            f"Comparing schemes takes at least {MIN_USERS} users, not {truth.n_users}."
        )


def _named(scheme: str | Scheme | None, options: dict[str, object]) -> Scheme | None:
    if scheme is None:
        if options:
            raise InputError(f"{next(iter(options))} needs a --scheme: {', '.join(SCHEMES)}.")
        return None
    scheme = make_scheme(scheme, **options)
    if isinstance(scheme, Padded) and scheme.rounds > 1:
        raise InputError("A release is one round. To audit several, use recleak privacy --rounds.")
    return scheme


def _keeps_ids(key: Key, keep_ids: bool) -> bool:
    if key.settings is not None and not key.from_format_1 and keep_ids != key.keeps_ids:
        raise InputError(
            f"This key is bound to releases {'with' if key.keeps_ids else 'without'} --keep-ids. "
            "One of each kind would show whose pseudonym is whose."
        )
    return keep_ids or key.from_format_1


def _bound_scheme(key: Key, named: Scheme | None, truth: Cells) -> Scheme | None:
    """Settings that were not given come from the key, or else from the data."""
    if key.from_format_1 and key.settings is None:
        if named is None:
            raise InputError(
                "This key is from recleak 0.1. Name the --scheme that it was used with."
            )
        return make_scheme(**named.options).suited_to(truth)
    if key.settings is None:
        return named and named.suited_to(truth)
    bound = make_scheme(**key.settings).suited_to(truth)
    asked = (named or bound).suited_to(truth)
    given = (named.model_fields_set if named else set()) - {"fitted_noise"}
    if (
        bound.options != key.settings
        or asked.name != bound.name
        or any(getattr(asked, name) != getattr(bound, name) for name in given)
    ):
        raise InputError(
            f"This key is bound to {make_scheme(**key.settings)}, not {asked}. Two releases of the "
            "same users under different settings undo each other. Keep the settings, or use a new "
            "key if the earlier release was never published."
        )
    return bound


def _report(proposal: Proposal, notes: list[str], accept_leak: bool) -> Report:
    if accept_leak and proposal.uncleared:
        notes = [wording.ACCEPTED, *notes]
    section = proposal.section.model_copy(update={"notes": (*notes, *proposal.section.notes)})
    return Report.of(proposal.ratings, section, seed=None)
