"""Attack a masked file from any pipeline."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl

from recleak.core.errors import InputError
from recleak.core.parallel import one_thread
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.checks import require_labels
from recleak.data.loading import Source, TableSource, load, read_table
from recleak.data.ratings import Ratings
from recleak.mask.description import Description
from recleak.mask.files import load_release
from recleak.privacy.cell_ids import ROLES, stacked_coded
from recleak.privacy.cells import Cells
from recleak.privacy.keys.key import Key
from recleak.privacy.schemes import Scheme, make_scheme
from recleak.privacy.settings import PrivacySettings
from recleak.privacy.unmasking.assumptions import Assumption
from recleak.privacy.unmasking.audit import unmask_files
from recleak.privacy.unmasking.matching import Truth
from recleak.report.document import Report
from recleak.report.findings import AuditResult
from recleak.report.wording.privacy.unmask import unmask_section


@dataclass(frozen=True, eq=False)
class Unmasked:
    coded: pl.DataFrame = field(repr=False)
    """`guesses` with its ids as enums, which take far less memory."""
    settings: tuple[Assumption, ...]
    """What was given, estimated or could not be told, for the first release."""
    report: Report

    @cached_property
    def guesses(self) -> pl.DataFrame:
        """user, item, p_real and p_like: a row for each masked row, file after file, in order."""
        return self.coded.cast(dict.fromkeys(ROLES, pl.String))

    @property
    def audit(self) -> AuditResult:
        """The report's one section."""
        return self.report.audits[0]


@one_thread()
def unmask(
    masked: Source | list[Source],
    *,
    scheme: str | None = None,
    truth: Source | None = None,
    key: Key | str | Path | None = None,
    id_map: TableSource | None = None,
    item_map: TableSource | None = None,
    tolerance: float | None = None,
    seed: int = DEFAULT_SEED,
    **settings: float | None,
) -> Unmasked:
    """Give each row of `masked` the chance that it is real, and that its true rating is a like.

    The values may be on any scale, or missing. `settings` are the scheme's, such as `beta`; those
    left out are estimated, unless `mask` wrote them beside the file. A list of releases of
    the same users is compared.

    `scheme` is the one that comes closest to the masking: by default `grouped`, or `ldp` where an
    epsilon is given. `tolerance` is the largest gain that is no leak.

    `truth` only scores the first release, and tests a claimed `epsilon`: the guesses are the same
    without it. Where ids were replaced, it needs the `key` of `mask`, or an `id_map` of users (and
    `item_map`): a table of two columns, the true ids and the published ones.
    """
    tables = [_load_masked(source) for source in (masked if isinstance(masked, list) else [masked])]
    if not tables:
        raise InputError("Give at least one masked file.")
    if truth is None and any(each is not None for each in (key, id_map, item_map)):
        raise InputError("A key or an id map serves only to match the truth, so give --truth too.")
    given = {name: value for name, value in settings.items() if value is not None}
    stated = _stated_scheme(tables[0]) if scheme is None and not given else None
    if stated is not None:
        scheme = stated.name
        given = {name: getattr(stated, name) for name in stated.options if name != "scheme"}
    scheme = scheme or ("ldp" if "epsilon" in given else "grouped")
    PrivacySettings(scheme=make_scheme(scheme, **given), tolerance=tolerance)
    real = (
        None if truth is None else _published_truth(load(truth), tables[0], key, id_map, item_map)
    )
    result = unmask_files(
        tables, scheme, given, real, tolerance=tolerance, seed=seed, is_stated=stated is not None
    )
    section = unmask_section(result, claims_epsilon="epsilon" in given)
    guesses = stacked_coded([file.frame() for file in result.files])
    assumed = result.files[0].assumed.settings
    # The report's summary of the file needs the room that the attack's arrays take.
    del result, real
    return Unmasked(guesses, assumed, Report.of(tables[0], section, seed=seed))


def _load_masked(source: Source) -> Ratings:
    table = source if isinstance(source, Ratings) else load_release(source, unrated="none")
    if not len(table):
        raise InputError(f"{table.reading.source} has no rows.")
    is_binary = table.rating is not None and np.isin(table.rating, (0, 1)).all()
    return replace(table, like_above=0.5) if is_binary else table


def _stated_scheme(table: Ratings) -> Scheme | None:
    """What `mask` wrote beside its release, for anyone to read."""
    found = filter(None, map(Description.beside, table.reading.files))
    return next((description.scheme for description in found), None)


def _published_truth(
    truth: Ratings,
    release: Ratings,
    key: Key | str | Path | None,
    id_map: TableSource | None,
    item_map: TableSource | None,
) -> Truth:
    if key is not None and id_map is not None:
        raise InputError("Give a key or an id map, not both.")
    if truth.rating is not None:
        require_labels(truth, min_rows=1)
    if key is not None:
        key = key if isinstance(key, Key) else Key.read(key)
        id_map = pl.DataFrame({"true": truth.user_ids, "published": key.pseudonyms(truth.user_ids)})
    users, items = (None if each is None else _read_map(each) for each in (id_map, item_map))
    return Truth.of(truth, Cells.of(release), users, items)


def _read_map(source: TableSource) -> pl.DataFrame:
    """A map needs no header, so what was read as one may be its first pair."""
    table = read_table(source)
    if any(column.name in column for column in table):
        return table
    return pl.concat([pl.DataFrame({name: [name] for name in table.columns}), table])
