"""JSON: one object a line, one list of objects, or one object of columns or of ids."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl

from recleak.core import limits
from recleak.core.errors import InputError
from recleak.data.compact import stacked_compactly
from recleak.data.io.columns import names
from recleak.data.io.sheet import Sheet, numbered, on_lines, trimmed
from recleak.data.io.sources.files import POLARS_ERRORS

# Polars reads a number as a float, which cannot hold so fine a time.
_LONG_TIME = r"\d{9}\.\d{7}|\d{12}\.\d{4}"


def read_json(name: str, first: str, rest: Iterable[str]) -> Sheet:
    """Read a file from its blocks of whole lines."""
    line, _, after = first.lstrip().partition("\n")
    if line.startswith("{") and line.rstrip().endswith("}") and after.strip():
        return _read_lines(name, first, rest)
    blocks = [first]
    for block in rest:
        blocks.append(block)
        if sum(map(len, blocks)) > limits.MAX_JSON_BYTES:
            raise InputError(
                f"{name} is larger than the limit of {limits.MAX_JSON_BYTES:,} bytes for one JSON "
                "document. Save it with one object on each line."
            )
    content = _parse(name, "".join(blocks), 1)
    objects, is_named = _records(content) if isinstance(content, dict) else (content, True)
    if not all(isinstance(one, dict) for one in objects):
        raise InputError(f'{name} is a JSON list, but not of objects such as {{"user": ...}}.')
    cells, where = _as_cells(objects), on_lines(name, range(1, len(objects) + 1), word="object")
    sheet = _sheet(name, "JSON", cells.select(trimmed(pl.all())), where)
    return sheet if is_named else replace(sheet, header=None)


def _records(content: dict[str, Any]) -> tuple[list[Any], bool]:
    """The rows of one object, and whether their keys are the columns' names."""
    if not names.count_known(list(content)[:100]):
        if all(isinstance(one, dict) for one in content.values()):
            return [{"id": key, **one} for key, one in content.items()], True
        return [{"id": key, "value": one} for key, one in content.items()], False
    columns = [list(one.values()) if isinstance(one, dict) else one for one in content.values()]
    if all(isinstance(one, list) and len(one) == len(columns[0]) for one in columns):
        return [dict(zip(content, row, strict=True)) for row in zip(*columns, strict=True)], True
    return [content], True


def _read_lines(name: str, first: str, rest: Iterable[str]) -> Sheet:
    lines: list[Sequence[int]] = []

    def parts() -> Iterator[pl.DataFrame]:
        line, keys = 1, set()
        for block in chain([first], rest):
            texts = block.removesuffix("\n").split("\n")
            filled = {number: text for number, text in enumerate(texts, line) if text.strip()}
            cells = _read_at_speed("\n".join(filled.values()))
            if cells is None:
                cells = _as_cells([_object(name, text, at) for at, text in filled.items()])
            is_full = len(filled) == len(texts)
            lines.append(range(line, line + len(texts)) if is_full else list(filled))
            line += len(texts)
            keys.update(cells.columns)
            limits.check_table(name, line - 1, len(keys))
            yield cells.select(trimmed(pl.all()))

    cells = stacked_compactly(parts())
    return _sheet(name, "JSON lines", cells, on_lines(name, *lines))


def _sheet(name: str, form: str, cells: pl.DataFrame, where: Callable[[int], str]) -> Sheet:
    header = tuple(cells.columns)
    cells.columns = numbered(cells.width)
    return Sheet(name=name, form=form, cells=cells, header=header, where=where)


def _read_at_speed(text: str) -> pl.DataFrame | None:
    """The cells, or None where the json module must look, to name a fault or keep digits."""
    content = text.encode()
    try:
        keys = pl.scan_ndjson(content, infer_schema_length=None).collect_schema()
        cells = pl.read_ndjson(content, schema=dict.fromkeys(keys, pl.String))
    except POLARS_ERRORS:
        return None
    has_empty_row = not keys or cells.select(pl.all_horizontal(pl.all().is_null()).any()).item()
    return None if has_empty_row or pl.Series([text]).str.contains(_LONG_TIME).item() else cells


def _as_cells(objects: list[dict[str, Any]]) -> pl.DataFrame:
    def as_text(value: Any) -> str | None:
        if value is None or isinstance(value, str):
            return value
        return json.dumps(value, ensure_ascii=False)

    keys = dict.fromkeys(chain.from_iterable(objects), pl.String)
    return pl.DataFrame({key: [as_text(one.get(key)) for one in objects] for key in keys}, keys)


def _object(name: str, text: str, line: int) -> dict[str, Any]:
    if not isinstance(found := _parse(name, text, line), dict):
        raise InputError(f"{name}, line {line}: each line must be one JSON object.")
    return found


def _parse(name: str, text: str, first_line: int) -> Any:
    """Numbers stay the text that they were."""
    try:
        return json.loads(text, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        cause = "it has Python's single quotes" if "{'" in text[:100] else error.msg
        line = first_line + error.lineno - 1
        raise InputError(f"{name}, line {line}: this is not valid JSON ({cause}).") from None
