"""The largest inputs that recleak takes. Past them it refuses before memory grows."""

MAX_ROWS = 200_000_000
MAX_LINE_BYTES = 1 << 20
MAX_UNPACKED_BYTES = 16 << 30
# Real ratings pack to a fifth or so. A bomb packs to a thousandth.
MAX_PACKING_RATIO = 200
# The Excel library makes room for every cell of the rectangle in use, empty or not.
MAX_WORKBOOK_CELLS = 50_000_000
MAX_QUERIES = 100_000
MAX_TRIALS = 100_000
MAX_MASKED_CELLS = 200_000_000
