"""The words that go with one channel of the order audit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from recleak.core.exhibits import Exhibit


@dataclass(frozen=True, kw_only=True)
class Wording:
    subject: str
    """Completes "With ..., AUC goes from"."""
    question: str
    knows: str
    """What the attacker has besides the rows."""
    fix: str
    remark: str = ""
    settings: Mapping[str, JsonValue] = field(default_factory=dict)
    figures: Mapping[str, JsonValue] = field(default_factory=dict)
    exhibits: tuple[Exhibit, ...] = ()
