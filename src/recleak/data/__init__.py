"""The ratings table, and how to read, split and write it."""
