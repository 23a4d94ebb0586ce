"""What timestamps, row order and ids give away about hidden labels."""
