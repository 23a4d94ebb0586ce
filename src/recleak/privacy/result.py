"""What the privacy audit found."""

from dataclasses import dataclass, field

import numpy as np

from recleak.core.measurement import Measurement
from recleak.privacy.cells import Cells
from recleak.privacy.evaluation.exposure import Exposure
from recleak.privacy.evaluation.person_risks import PersonRisks
from recleak.privacy.evaluation.trial import MaskingTrial
from recleak.privacy.schemes import Scheme


@dataclass(frozen=True)
class PrivacyResult:
    """What a release gives away. A measure is None if it does not apply or users are too few."""

    scheme: Scheme | None
    """None for a plain release."""
    truth: Cells = field(repr=False)
    people: PersonRisks | None = None
    trial: MaskingTrial | None = field(default=None, repr=False)
    who_rated_what: Exposure | None = None
    how_they_rated: Exposure | None = None
    what_if: bool = False
    """No release was described: `people` is about the plain data, and the trial about `scheme`."""
    has_guesses: bool = False
    """The blind attack was written to a file, so it is the one to report where it shows a leak."""

    @property
    def population(self) -> int:
        return int(np.count_nonzero(self.truth.per_user))

    @property
    def measurements(self) -> dict[str, Measurement]:
        """By the name of the finding."""
        people = self.people
        parts = {
            "re-identification": people and people.reidentification,
            "membership": people and people.membership,
            "attributes": people and people.attributes,
            "who-rated-what": self.who_rated_what,
            "how-they-rated": self.how_they_rated,
        }
        return {name: part.measurement for name, part in parts.items() if part}
