"""Findings as terminal output, JSON and HTML."""
