"""Forms that a library reads whole: Parquet, Arrow, and sparse matrices of users by items."""

import io
import re
from collections.abc import Callable
from typing import Any

import polars as pl

from recleak.core.limits import check_table
from recleak.data.io.forms.frames import read_polars
from recleak.data.io.sheet import Sheet
from recleak.data.io.sources.files import POLARS_ERRORS, File, check_zip, reading


def entries(matrix: Any, first_id: int = 0) -> pl.DataFrame:
    """The cells of a sparse matrix. An entry's row and column are its ids."""
    cells = matrix.tocoo()
    ids = {"user": cells.row + first_id, "item": cells.col + first_id}
    return pl.DataFrame({**ids, "rating": cells.data})


def _matrix_market(name: str, content: bytes) -> pl.DataFrame:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    check_table(name, mminfo(io.BytesIO(content))[2])
    return entries(coo_array(mmread(io.BytesIO(content))), first_id=1)


def _npz(name: str, content: bytes) -> pl.DataFrame:
    from scipy.sparse import load_npz

    check_zip(name, content)
    return entries(load_npz(io.BytesIO(content)))


_FORMS: dict[str, tuple[bytes, Callable[[str, bytes], pl.DataFrame | pl.LazyFrame]]] = {
    "Parquet": (b"PAR1", lambda _, content: pl.scan_parquet(io.BytesIO(content))),
    "Arrow": (b"ARROW1", lambda _, content: pl.scan_ipc(io.BytesIO(content))),
    "Arrow stream": (b"\xff{4}", lambda _, content: pl.read_ipc_stream(io.BytesIO(content))),
    "Matrix Market": (b"%%MatrixMarket", _matrix_market),
    "SciPy's sparse npz": (rb"(?s)PK\x03\x04.*\.npy", _npz),
}


def read_binary(file: File, start: bytes) -> Sheet | None:
    """The file, if it starts as one of these forms does."""
    for form, (pattern, read) in _FORMS.items():
        if re.match(pattern, start):
            content = file.read_bytes()
            with reading(f"{file.name} as {form}", ValueError, KeyError, *POLARS_ERRORS):
                return read_polars(read(file.name, content), file.name, form)
    return None
