"""Where a table starts: past any title, and with or without a header."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from recleak.data.io.columns import names
from recleak.data.io.sheet import NoRowsError

Record: TypeAlias = tuple[int, list[str]]
"""The line that a row starts on, and its cells."""

HEAD_ROWS = 100
_NUMBER = re.compile(
    r"[+-]?(\d+([ ,.]\d{3})*([.,]\d*)?|\.\d+)(e[+-]?\d+)?|nan|-?inf", re.IGNORECASE
)
_ID = re.compile(r"[A-Za-z_]{1,8}\d+")
_DATE = re.compile(r"\d{1,4}[-/.]\w{1,3}[-/.]\d{2,4}")


@dataclass(frozen=True)
class Heading:
    header: tuple[str, ...] | None
    width: int
    first_line: int
    """The line of the first row of data."""
    notes: tuple[str, ...]


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date, and so no column's name."""
    return bool(_NUMBER.fullmatch(cell) or _DATE.match(cell))


def usual_width(rows: Sequence[Sequence[str]]) -> int:
    """The commonest number of cells in rows that have several."""
    return next(iter(Counter(len(row) for row in rows if len(row) > 1).most_common(1)), (1, 0))[0]


def find_heading(name: str, records: Sequence[Record]) -> Heading:
    """Judge from the first records that are not empty."""
    rows = [cells for _, cells in records]
    if not rows:
        raise NoRowsError(f"{name} is empty.")
    start = _count_title_rows(rows)
    first, *rest = rows[start:]
    is_numbered = _is_numbered(first, rest)
    has_header = is_numbered or _is_header(first, rest)
    if has_header and not rest:
        raise NoRowsError(f"{name} has a header and no rows.")
    notes = (f"{name}: the text above line {records[start][0]} is taken as a title.",)
    return Heading(
        header=tuple(first) if has_header and not is_numbered else None,
        width=len(first) if has_header else usual_width(rows[start:]),
        first_line=records[start + has_header][0],
        notes=notes if start else (),
    )


def _count_title_rows(rows: Sequence[Sequence[str]]) -> int:
    """Rows above the table. One that could be a damaged row of data is never among them."""
    last = rows[-1]
    for place, row in enumerate(rows):
        if _is_known_header(row, rows[place + 1 :]):
            return place
        is_full = _filled(row) >= _filled(last) > 1 and not _is_comment(row, last)
        if is_full and (any(map(_NUMBER.fullmatch, row[:3:2])) or _ID.fullmatch(row[0])):
            break
    return next((place for place, row in enumerate(rows) if not _is_remark(row, last)), 0)


def _filled(row: Sequence[str]) -> int:
    return sum(map(bool, row))


def _is_comment(row: Sequence[str], later: Sequence[str]) -> bool:
    """Unless later rows start alike, as they do where the ids are hashtags."""
    return row[0].startswith(("# ", "% ")) or row[0][:1] in {"#", "%"} - {later[0][:1]}


def _is_remark(row: Sequence[str], later: Sequence[str]) -> bool:
    return _is_comment(row, later) or (_filled(row) == 1 and not _NUMBER.fullmatch("".join(row)))


def _is_known_header(row: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    fits = not rest or _filled(rest[0]) <= len(row) <= len(rest[0])
    return fits and not any(map(is_value, row)) and _count_names(row, rest) > 1


def _count_names(row: Sequence[str], rest: Sequence[Sequence[str]]) -> int:
    """Usual names, but for any that its own column holds too, as a category `news` would."""
    below = [other for other in rest if other != row]
    return sum(
        all(cell not in other[at : at + 1] for other in below)
        for at, cell in enumerate(row)
        if names.count_known([cell])
    )


def _is_header(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    if _ID.fullmatch(first[0]) and rest and _shape(first[0]) == _shape(rest[0][0]):
        return False
    if not any(map(is_value, first)):
        return _count_names(first, rest) > 0 or any(is_value(cell) for row in rest for cell in row)
    # A matrix names its corner, or leaves it empty, and numbers its columns.
    return names.count_known(first[:1]) > 0 or (not first[0] and all(row[0] for row in rest))


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)


def _is_numbered(first: Sequence[str], rest: Sequence[Sequence[str]]) -> bool:
    """pandas heads the columns of a frame that has no names with 0, 1, 2, 3."""
    counts_up = len(first) > 3 and list(first) == [str(place) for place in range(len(first))]
    return counts_up and all(len(row[-1]) > 8 for row in rest)
