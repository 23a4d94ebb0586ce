"""Text that a spreadsheet would run as a formula, made harmless and back again.

The escape is a leading apostrophe. Text that already looks escaped gets one more, so that no two
values are ever written alike.
"""

import polars as pl

# A line that starts with "# " would be read back as a comment.
_RISKY = r"^'*([=+\-@\t\r]|# )"
_PLAIN_NUMBER = r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"


def needs_escape(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_RISKY) & ~text.str.contains(_PLAIN_NUMBER)


def escape(text: pl.Expr) -> pl.Expr:
    return pl.when(needs_escape(text)).then(text.str.replace("^", "'")).otherwise(text)


def unescape(text: pl.Expr) -> pl.Expr:
    bare = text.str.strip_prefix("'")
    return pl.when(needs_escape(bare)).then(bare).otherwise(text)
