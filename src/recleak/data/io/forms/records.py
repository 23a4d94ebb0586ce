"""Lines of text cut into cells one by one, and the separator that cuts them best."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import islice

from recleak.core.errors import InputError
from recleak.data.io.columns import names
from recleak.data.io.forms.heading import HEAD_ROWS, Record, is_value, usual_width

# Parsers take a separator of one character, so this control character stands in for "::".
_COLONS = "\x1f"
SEPARATORS = {
    _COLONS: "'::'",
    "\t": "tabs",
    ";": "semicolons",
    "|": "pipes",
    ",": "commas",
    " ": "spaces",
}


def with_one_character(text: str, separator: str) -> str:
    return text.replace("::", _COLONS) if separator == _COLONS else text


def find_separator(name: str, text: str) -> str:
    """The one that explains the first lines best. With one column, any will do."""
    lines = _first_lines(text)
    present = [one for one in SEPARATORS if one == _COLONS or one in lines]
    return max(present, key=lambda separator: _fit(name, lines, separator))


def _first_lines(text: str) -> str:
    """Enough for `HEAD_ROWS` rows, among empty lines and quoted line ends."""
    wanted = len(text) - len(text.lstrip("\n")) + 10 * HEAD_ROWS
    return "\n".join(text.split("\n", wanted)[:wanted])


def _fit(name: str, text: str, separator: str) -> tuple[float, ...]:
    """How well a separator explains the first lines, by the weightiest evidence first."""
    rows = [cells for _, cells in first_records(name, text, separator)]
    width = usual_width(rows)
    regular = [row for row in rows if len(row) == width > 1]
    if not regular:
        return (0,)
    share = len(regular) / len(rows)
    # A title that is padded with separators is as wide as the header below it.
    known_names = max(map(names.count_known, (regular[0], next(filter(all, regular), []))))
    splits_header = separator != " " and len(rows[0]) == width and names.count_known(rows[0]) > 0
    is_untidy = separator == " " and bool(re.search("[;|,] | [;|,]", " ".join(regular[-1])))
    return (
        known_names > 1 and len(rows[-1]) == width and not is_untidy,
        share > 0.5,
        splits_header,
        all(map(is_value, regular[-1])),
        separator != " ",
        share,
    )


def first_records(name: str, text: str, separator: str) -> list[Record]:
    """The first rows that are not empty, trimmed."""
    lines = with_one_character(_first_lines(text), separator)
    found = records(name, lines, separator, first_line=1, forgiving=True)
    stripped = ((line, [cell.strip() for cell in cells]) for line, cells in found)
    head = list(islice(((line, cells) for line, cells in stripped if any(cells)), HEAD_ROWS))
    # Between spaces, the mark of a commented header would count as a column.
    return [(n, row[1:] if separator == " " and _is_commented(row) else row) for n, row in head]


def _is_commented(row: Sequence[str]) -> bool:
    return row[0] == "#" and names.count_known(row) > len(row) / 2


def records(
    name: str, text: str, separator: str, *, first_line: int, forgiving: bool
) -> Iterator[Record]:
    """Each row, with its line. Files with tabs or pipes often hold quotes that quote nothing."""
    lines = text.split("\n")
    place = 0
    while place < len(lines):
        cells, taken = lines[place].split(None if separator == " " else separator), 1
        if '"' in lines[place]:
            try:
                cells, taken = _quoted_row(lines, place, separator)
            except csv.Error as error:
                if separator in ",;" and not forgiving:
                    raise InputError(
                        f"{name}, line {first_line + place}: a quoted value does not end as it "
                        f"should ({error}). Write a quote inside quotes twice."
                    ) from None
        yield first_line + place, cells
        place += taken


def _quoted_row(lines: list[str], place: int, separator: str) -> tuple[list[str], int]:
    """The cells of the row that starts here, and the number of lines that it takes."""

    def parse(escape: str | None) -> tuple[list[str], int]:
        padding = re.compile(rf'" +(?={re.escape(separator)}|$)')
        onward = (padding.sub('"', lines[n]) + "\n" for n in range(place, len(lines)))
        reader = csv.reader(
            onward, delimiter=separator, escapechar=escape, skipinitialspace=True, strict=True
        )
        return next(reader), reader.line_num

    try:
        return parse(None)
    except csv.Error:
        # Spark and MySQL write a quote inside quotes as \".
        if '\\"' not in lines[place]:
            raise
        return parse("\\")
