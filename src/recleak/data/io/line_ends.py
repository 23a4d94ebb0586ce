"""Which lines of a file were written on another system than the rest."""

from itertools import islice

import numpy as np

from recleak.core.arrays import Bools
from recleak.data.io.sheet import Sheet


def carriage_returns(sheet: Sheet) -> Bools | None:
    """Whether each row's line ends in one. None where all end alike, or rows are not lines."""
    if sheet.first_line is None or len(sheet.files) != 1:
        return None
    with sheet.files[0].open("rb") as file:
        lines = filter(bytes.strip, islice(file, sheet.first_line - 1, None))
        marks = np.fromiter((line.endswith(b"\r\n") for line in lines), bool)
    # The last line may have no end at all.
    is_mixed = marks[:-1].any() and not marks[:-1].all()
    return marks if is_mixed and len(marks) == len(sheet.cells) else None
