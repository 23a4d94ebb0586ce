"""The largest inputs that recleak takes. Past them it refuses before memory grows."""

MAX_ROWS = 200_000_000
MAX_LINE_BYTES = 1 << 20
MAX_UNPACKED_BYTES = 16 << 30
MAX_QUERIES = 100_000
MAX_TRIALS = 100_000
MAX_MASKED_CELLS = 200_000_000
