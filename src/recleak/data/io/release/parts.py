"""The rows of a release: one table, or a training and a test part with its answers."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from recleak.core.errors import InputError
from recleak.core.limits import check_table
from recleak.data.io.columns.given import with_chosen_roles, with_roles_of
from recleak.data.io.columns.lists import with_known_header
from recleak.data.io.forms import read_sheet
from recleak.data.io.forms.lines import LISTS
from recleak.data.io.line_ends import carriage_returns
from recleak.data.io.release import hidden_events, solution
from recleak.data.io.release.labels import ask_about_label, on_one_scale
from recleak.data.io.release.pairing import paired, with_negatives, with_prefixes
from recleak.data.io.rows import read_rows
from recleak.data.io.sheet import Sheet
from recleak.data.ratings import Ratings
from recleak.data.scale import is_binary
from recleak.data.settings import ReadSettings, parse_unrated
from recleak.data.splits import Split, given_split, make_split
from recleak.data.stacking import appended
from recleak.data.task import RETRIEVAL


class MissingAnswersError(InputError):
    """A test file has no labels, and no solution goes with it."""

    def __init__(self, name: str) -> None:
        super().__init__(
            f"The test file {name} has no answers. An audit needs them to judge its attacks, which "
            "never see them: give them with --solution FILE."
        )


def read_parts(
    parts: Mapping[str, object],
    sheets: dict[str, Sheet],
    settings: ReadSettings,
    *,
    is_published: bool,
) -> Ratings | Split:
    """Read the `train` part, and any `validation`, `test`, `solution` and `negatives`.

    `is_published` says that the test file was found in the folder, beside what participants get.
    """
    train = _read_train(parts["train"], sheets, settings)
    if settings.task is not None:
        train = replace(train, reading=replace(train.reading, task=settings.task))
    data: Ratings | Split = train
    if isinstance(test := parts.get("test"), Ratings):
        data = given_split(train, _labelled(test, train))
    elif sheets.keys() & {"test", "solution"}:
        data = _read_test(train, sheets, settings, is_published=is_published)
    elif "train" in sheets:
        [data] = on_one_scale([train], settings)
    if "negatives" in parts:
        return _with_given_negatives(data, parts["negatives"], settings)
    if "train" in sheets and train.rating is None:
        if "solution" not in sheets:
            ask_about_label(train, (), settings)
        elif isinstance(data, Split) and data.test.rating is not None:
            # What is published beside a solution's labels is not that label.
            ask_about_label(
                train, [field.name for field in data.test.header if not field.role], settings
            )
    return data


def read_sheets(parts: Mapping[str, object], settings: ReadSettings) -> dict[str, Sheet]:
    """The parts that are files or frames, but for the negatives, which have a form of their own."""
    sheets: dict[str, Sheet] = {}
    for part, source in parts.items():
        if part == "solution":
            sheets[part] = read_sheet(source, ReadSettings(encoding=settings.encoding))
        elif part != "negatives" and not isinstance(source, Ratings | Split):
            follows_lists = "train" in sheets and sheets["train"].form == LISTS
            read = _read_after_lists if follows_lists else read_sheet
            sheets[part] = with_known_header(read(source, settings))
    rows = [sheet.cells for part, sheet in sheets.items() if part != "solution"]
    check_table("The release", sum(map(len, rows)), min((one.width for one in rows), default=0))
    return sheets


def _read_after_lists(source: object, settings: ReadSettings) -> Sheet:
    """Short lines can pass for a table, so with no header they are read as the training file is."""
    with suppress(InputError):
        if (sheet := read_sheet(source, settings)).header is not None:
            return sheet
    return read_sheet(source, settings.model_copy(update={"form": "lists"}))


def _read_train(source: object, sheets: dict[str, Sheet], settings: ReadSettings) -> Ratings:
    if isinstance(source, Ratings):
        if set(parse_unrated(settings.unrated)) - {"none", *parse_unrated(source.reading.unrated)}:
            raise InputError(
                "These ratings are read already. Give `unrated` where they are loaded."
            )
        return source
    sheet = with_chosen_roles(sheets["train"], settings)
    if sheets.keys() >= {"test", "solution"}:
        sheet = solution.with_label_role(sheet, sheets["test"], sheets["solution"])
    train = read_rows(sheet, settings)
    if "validation" not in sheets:
        return train
    more = _labelled(_read_like(sheets["validation"], train, settings), train)
    note = f"The rows of {more.reading.source} are published too, and count as training rows."
    return replace(appended(train, more), reading=train.reading.joined(more.reading).noting(note))


def _read_like(sheet: Sheet, train: Ratings, settings: ReadSettings) -> Ratings:
    return read_rows(with_roles_of(train, sheet, settings), settings)


def _read_test(
    train: Ratings, sheets: dict[str, Sheet], settings: ReadSettings, *, is_published: bool
) -> Split:
    sheet, answers = sheets.get("test"), sheets.get("solution")
    if answers is not None and (sheet is None or hidden_events.lists_events(answers, train)):
        answers = with_roles_of(train, hidden_events.as_test_part(answers), settings)
        if sheet is not None:
            sheet = with_roles_of(train, sheet, settings)
            if solution.may_hold_answers(sheet):
                answers = hidden_events.beside_prefixes(answers, sheet, train)
                train = with_prefixes(train, read_rows(sheet, settings))
            else:
                answers = hidden_events.beside_questions(answers, sheet)
        return _paired(train, _read_like(answers, train, settings), settings, has_solution=False)
    sheet = with_roles_of(train, sheets["test"], settings)
    if answers is not None:
        solved = solution.with_solution(sheet, answers, is_published=is_published)
        test = read_rows(solved, settings)
        if test.reading.rows == len(sheet.cells):
            test = replace(test, carriage_returns=carriage_returns(sheet))
        return _paired(train, test, settings, has_solution=True)
    if not solution.may_hold_answers(sheet):
        raise MissingAnswersError(sheet.name)
    return _paired(
        train, _labelled(read_rows(sheet, settings), train), settings, has_solution=False
    )


def _paired(train: Ratings, test: Ratings, settings: ReadSettings, *, has_solution: bool) -> Split:
    """Test labels of 0 and 1 may mark likes, or hidden items, whatever the training part holds."""
    has_flags = test.rating is not None and is_binary(test.rating) and not np.all(test.rating)
    is_apart = has_solution or test.query is not None
    if has_flags and (train.rating is None or (is_apart and not is_binary(train.rating))):
        return paired(on_one_scale([train], settings)[0], test, own_scale=True)
    was_rated = test.rating is not None
    train, test = on_one_scale([train, test], settings)
    if has_solution and was_rated and test.rating is None:
        raise InputError(
            f"The answers for {test.reading.source} are counts, not ratings. Say above which "
            "count a row is a like, with --like-above."
        )
    return paired(train, test, own_scale=False)


def _labelled(test: Ratings, train: Ratings) -> Ratings:
    """Refuse rows with no labels, unless the rows themselves are what is hidden."""
    are_events = train.rating is None or train.reading.task in RETRIEVAL
    are_hidden = test.query is None and (are_events or test.is_prefix is not None)
    if test.rating is None and not are_hidden:
        raise MissingAnswersError(test.reading.source)
    return test


def _with_given_negatives(data: Ratings | Split, source: object, settings: ReadSettings) -> Split:
    plain = ReadSettings(encoding=settings.encoding, form="lists")
    negatives = read_rows(read_sheet(source, plain), plain)
    if isinstance(data, Ratings):
        if negatives.rating is not None:
            return paired(data, negatives, own_scale=True)
        data = make_split(replace(data, reading=replace(data.reading, task="next-item")), seed=0)
    return with_negatives(data, negatives)
