"""The errors that recleak raises on purpose."""


class RecleakError(Exception):
    """A failure whose message is written for the user."""


class InputError(RecleakError, ValueError):
    """Bad data or settings. The message names the cause and, where there is one, the cure."""
