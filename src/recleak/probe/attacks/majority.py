"""The boosting attack as Blum and Hardt have it."""

from recleak.core.arrays import Bools, Floats
from recleak.probe.attacks.boosting import Boosting
from recleak.probe.view import View


class Majority(Boosting):
    """Random queries, of which all that are no worse than chance vote: half, not a handful."""

    name = "majority"
    summary = "a vote of all random submissions that beat chance"

    @classmethod
    def obstacle(cls, view: View) -> str | None:
        if view.disclosure.margin is not None:
            return "a Ladder shows only records, and the vote of those is the boosting attack"
        return None

    def keeps(self, shown: Floats, best: Floats) -> Bools:
        return shown <= 0.5
