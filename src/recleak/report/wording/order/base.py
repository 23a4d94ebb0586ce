"""The words that go with one channel of the order audit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue


@dataclass(frozen=True, kw_only=True)
class Wording:
    subject: str
    """Completes "Can the hidden answers be told from ...?" and "Using ..., an attacker"."""
    knows: str
    """What the attacker has besides the rows."""
    fix: str
    remark: str = ""
    """How the channel may leak. It is said only while the finding is open."""
    handicap: str = "fitted again without this channel"
    """Where the honest model itself profits, how the baseline differs from it."""
    figures: Mapping[str, JsonValue] = field(default_factory=dict)
