"""Whether a masking hides who rated what, and how."""
