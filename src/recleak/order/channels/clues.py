"""What every channel hands to the attack."""

from dataclasses import dataclass, field

from recleak.core.arrays import Floats


@dataclass(frozen=True)
class Clues:
    features: list[Floats] = field(default_factory=list)
    """Columns over the honest model's asked rows. The training ratings teach what they mean."""
    guesses: dict[str, Floats] = field(default_factory=dict)
    """Columns over the test rows that may run with the labels, either way, named for a reader."""
    answers: Floats | None = None
    """The label of each test row where it can be looked up, else NaN."""

    def __add__(self, other: "Clues") -> "Clues":
        answers = other.answers if self.answers is None else self.answers
        return Clues(self.features + other.features, self.guesses | other.guesses, answers)
