"""Text whose lines are no rows of one width: a line for each user, or a block for each item."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import polars as pl

from recleak.core.errors import InputError
from recleak.data.compact import compacted, stacked_frames
from recleak.data.io.columns import names
from recleak.data.io.forms.heading import HEAD_ROWS
from recleak.data.io.sheet import NoRowsError, Sheet, numbered, on_lines
from recleak.data.settings import ReadSettings, parse_columns

LISTS = "a line for each user"

_ID = r"[\w-]*\d[\w-]*"
_IDS = re.compile(rf"{_ID}:?(([ \t]+|, ?){_ID})*[ \t,]*")
# NCF's negatives start with the user and her hidden item.
_PAIR = r"^\((\w+), ?(\w+)\)\s*(.*)"
# A table may have a few damaged lines, but not lines of many lengths.
_LEAST_LENGTHS, _MOST_OF_ONE_LENGTH = 3, 0.9
_BLOCK_HEADERS = {3: ("item", "user", "time"), 4: ("item", "user", "rating", "time")}


def are_lists(text: str) -> bool:
    """Whether the first lines hold nothing but ids, in many different numbers."""
    head = (line.strip() for line in text.split("\n", HEAD_ROWS)[:HEAD_ROWS])
    filled = [line for line in head if line and line[0] not in "#%"]
    if filled and re.match(_PAIR, filled[0]):
        return True
    if filled and _is_header(filled[0]) and " " in filled[0]:
        del filled[0]
    lengths = Counter(len(re.findall(r"[^\s,]+", line)) for line in filled)
    return (
        len(lengths) >= _LEAST_LENGTHS
        and max(lengths.values()) < _MOST_OF_ONE_LENGTH * len(filled)
        and all(map(_IDS.fullmatch, filled))
        and not all(line.count(",") == filled[0].count(",") > 0 for line in filled)
    )


def _is_header(line: str) -> bool:
    words = re.split(r"[\s,]+", line)
    return len(words) == 2 and bool(
        names.best_named("user", words[:1]) or names.best_named("session", words[:1])
    )


def read_lists(name: str, first: str, rest: Iterable[str], settings: ReadSettings) -> Sheet:
    """Each line as a user and the text of her items."""
    rows = pl.concat(_filled_lines(first, rest))
    rows = rows[1:] if len(rows) and _is_header(rows["text"][0]) else rows
    if rows.is_empty():
        raise NoRowsError(f"{name} is empty.")
    header: tuple[str, ...] = ("user", "items")
    pattern, roles = r"^([^\s,;:]+)[\s,;:]*(.*)", {"user": 0, "sequence": 1}
    if re.match(_PAIR, rows["text"][0]):
        header, pattern = ("user", "target", "negatives"), _PAIR
        roles = {"user": 0, "target": 1, "negatives": 2}
    elif parse_columns(settings.columns).get("user") == "none":
        header, pattern, roles = ("items",), "(.*)", {"sequence": 0}
    cells = rows["text"].str.extract_groups(pattern).struct.unnest()
    cells.columns = numbered(len(header))
    where = on_lines(name, rows["line"])
    sheet = Sheet(name=name, form=LISTS, cells=cells, header=header, where=where, roles=roles)
    if settings.form is None and header == ("user", "items"):
        sheet.columns[0].refuse(
            ~cells["0"].is_first_distinct(),
            "starts an earlier line too. If the lines hold only items, add --columns user=none; "
            "if a user may have several lines, add --form lists.",
        )
    return sheet


def read_item_blocks(name: str, first: str, rest: Iterable[str]) -> Sheet:
    """The Netflix Prize's form: a line such as `17:`, then a line for each user who rated it."""
    parts, lines, item = [], [], None
    width = first.split(":\n", 1)[1].split("\n", 1)[0].count(",") + 2
    header = _BLOCK_HEADERS.get(width, ("item", "user"))
    text = pl.col("text")
    for rows in _filled_lines(first, rest):
        heads = pl.when(text.str.ends_with(":")).then(text.str.strip_suffix(":"))
        rows = rows.with_columns(item=heads.forward_fill().fill_null(pl.lit(item, pl.String)))
        item = rows["item"][-1] if len(rows) else item
        rows = rows.filter(~text.str.ends_with(":"))
        odd = rows.filter(text.str.count_matches(",", literal=True) != len(header) - 2)
        if len(odd):
            raise InputError(
                f"{name}, line {odd['line'][0]}: the lines of an item's block hold "
                f"{', '.join(header[1:])}, but this one does not."
            )
        cells = rows.select("item", text.str.split_exact(",", len(header) - 2)).unnest("text")
        cells.columns = numbered(len(header))
        parts.append(compacted(cells))
        lines.append(rows["line"])
    cells, where = stacked_frames(parts), on_lines(name, *lines)
    return Sheet(name=name, form="a block for each item", cells=cells, header=header, where=where)


def _filled_lines(first: str, rest: Iterable[str]) -> Iterator[pl.DataFrame]:
    """For each block, the `text` and the number of each `line` that is no comment."""
    line = 1
    for block in chain([first], rest):
        text = pl.Series("text", block.removesuffix("\n").split("\n")).str.strip_chars()
        rows = text.to_frame().with_row_index("line", line)
        yield rows.filter(text.str.contains(r"^[^#%,;]"))
        line += len(text)
