"""A table of any form before its columns have a meaning, with the place of each cell."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import Self

import polars as pl

from recleak.core.errors import InputError
from recleak.data.io.columns import names
from recleak.data.tables import SideTable
from recleak.data.values import as_text

_SHOWN_ROWS, _SHOWN_COLUMNS, _SHOWN_CHARACTERS = 3, 8, 40


class NoRowsError(InputError):
    """A file is empty, or has only a header."""


@dataclass(frozen=True, kw_only=True)
class Sheet:
    """Cells are text, trimmed, and null where empty, unless the source gave them a type.

    A column of text may be held as integers or as an Enum, which give back the same text.
    """

    name: str
    form: str
    cells: pl.DataFrame
    header: tuple[str, ...] | None
    where: Callable[[int], str]
    """The file and line of a row, for a message."""
    roles: Mapping[str, int | None] = field(default_factory=dict)
    """The places, from 0, of the columns whose role the form has settled."""
    is_typed: bool = False
    encoding: str | None = None
    first_line: int | None = None
    """In delimited text, the line of the first row."""
    ends_mid_line: bool = False
    notes: tuple[str, ...] = ()
    tables: tuple[SideTable, ...] = ()
    """What else the file holds, such as a workbook's other sheets."""
    files: tuple[Path, ...] = ()

    @cached_property
    def columns(self) -> list["SheetColumn"]:
        return [SheetColumn(self, place) for place in range(self.cells.width)]

    @cached_property
    def _by_name(self) -> dict[str, "SheetColumn"]:
        return {names.plain(one.name): one for one in self.columns[::-1] if self.header}

    def same_named(self, other: "SheetColumn") -> "SheetColumn | None":
        """The first column here with the name of another sheet's, however it is spelt."""
        return self._by_name.get(names.plain(other.name)) if other.sheet.header else None

    def at(self, place: int | None) -> "SheetColumn | None":
        return None if place is None else self.columns[place]

    def free(self, places: Mapping[str, int | None]) -> list["SheetColumn"]:
        """The columns that have none of these roles."""
        taken = set(places.values())
        return [column for column in self.columns if column.place not in taken]

    def named(
        self, *roles: str, free_of: Mapping[str, int | None] | None = None
    ) -> list["SheetColumn"]:
        """For each role, the free columns whose names suit it best. More than one is a tie."""
        free = self.free(free_of or {}) if self.header else []
        titles = [(self.header or ())[column.place] for column in free]
        return [free[place] for role in roles for place in names.best_named(role, titles)]

    def frame(self, columns: Iterable["SheetColumn"] | None = None) -> pl.DataFrame:
        """These columns, or all, as the source holds them and under their own names."""
        chosen = self.columns if columns is None else columns
        return pl.DataFrame([one.raw.rename(one.distinct_name) for one in chosen])

    def reshaped(
        self, columns: Sequence[pl.Series], rows: pl.Series, roles: Mapping[str, str | None]
    ) -> Self:
        """A sheet of these named columns, each of whose rows stems from one of `rows` here."""
        header, where = tuple(column.name for column in columns), self.where
        return replace(
            self,
            cells=pl.DataFrame(dict(zip(numbered(len(header)), columns, strict=True))),
            header=header,
            where=lambda row: where(rows[row]),
            roles={
                role: None if name is None else header.index(name) for role, name in roles.items()
            },
            first_line=None,
            ends_mid_line=False,
        )

    def preview(self) -> str:
        """The first rows under their column numbers, for a message."""
        first = self.cells.head(_SHOWN_ROWS).rows()
        rows = [range(1, self.cells.width + 1), *([self.header] if self.header else []), *first]
        shown = [[shorten(cell) for cell in row[:_SHOWN_COLUMNS]] for row in rows]
        widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
        return "\n".join("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in shown)


@dataclass(frozen=True, eq=False)
class SheetColumn:
    sheet: Sheet
    place: int

    @property
    def raw(self) -> pl.Series:
        return self.sheet.cells.to_series(self.place)

    @cached_property
    def values(self) -> pl.Series:
        """Integers, floats and moments as they are, and all else as trimmed text."""
        dtype = self.raw.dtype
        is_plain = dtype.is_integer() or dtype.is_float() or dtype in (pl.Datetime, pl.Date)
        if is_plain or not self.sheet.is_typed:
            return self.raw
        return as_text(self.raw).to_frame().select(trimmed(pl.all())).to_series()

    @property
    def text(self) -> pl.Series:
        return self.values.cast(pl.String)

    @cached_property
    def is_distinct(self) -> bool:
        """Whether no two rows have the same value."""
        return self.values.n_unique() == len(self.values)

    def head(self, rows: int = 10_000) -> pl.Series:
        """The first cells that are not empty, as text."""
        return as_text(self.raw.head(rows)).drop_nulls()

    @property
    def name(self) -> str:
        """The name in the header, or else the position from 1."""
        header = self.sheet.header
        return header[self.place] if header and header[self.place] else f"column {self.place + 1}"

    @cached_property
    def distinct_name(self) -> str:
        is_repeat = self.name in (self.sheet.header or ())[: self.place]
        return f"{self.name} (column {self.place + 1})" if is_repeat else self.name

    def fault(self, row: int, problem: str, cure: str = "") -> InputError:
        """An error that names the file, the line, the column and the value."""
        value = self.values[row]
        label = f"column {self.place + 1}"
        if self.name != label:
            label += f" ({shorten(self.name)})"
        cause = "the cell is empty." if value is None else f"{shorten(value)!r} {problem}"
        return InputError(f"{self.sheet.where(row)}, {label}: {cause} {cure}".rstrip())

    def refuse(self, faulty: pl.Series, problem: str) -> None:
        """Raise the fault of the first marked row, if there is one."""
        if faulty.any():
            raise self.fault(faulty.arg_true()[0], problem)


def on_lines(name: str, *pieces: Iterable[int], word: str = "line") -> Callable[[int], str]:
    """A sheet's `where`, from the line that each row starts on."""
    return lambda row: f"{name}, {word} {next(islice(chain(*pieces), row, None))}"


def shorten(cell: object) -> str:
    text = "".join(c if c.isprintable() else "?" for c in ("" if cell is None else str(cell)))
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."


def unused_name(name: str, taken: Collection[str]) -> str:
    """A name for a new column."""
    return unused_name(f"{name}_", taken) if name in taken else name


def numbered(width: int) -> list[str]:
    """Names for the columns of `Sheet.cells`: a header's own may repeat, or be missing."""
    return [str(place) for place in range(width)]


def trimmed(text: pl.Expr) -> pl.Expr:
    stripped = text.str.strip_chars()
    return pl.when(stripped != "").then(stripped)


def without_empty_rows(
    cells: pl.DataFrame, lines: Sequence[int]
) -> tuple[pl.DataFrame, Sequence[int]]:
    if not all(column.has_nulls() for column in cells):
        return cells, lines
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return cells.filter(filled), pl.Series(lines, dtype=pl.Int64).filter(filled).to_list()
