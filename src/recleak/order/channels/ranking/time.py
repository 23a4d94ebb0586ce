"""Other users' later events, which a deployed model could not have seen."""

from functools import partial

import numpy as np

from recleak.core.arrays import Floats
from recleak.core.measurement import Unmeasured
from recleak.models.baselines.ranking.nearby import Side
from recleak.models.baselines.ranking.views import QueryView
from recleak.order.channels.ranking.base import WithheldChannel
from recleak.order.channels.ranking.signals import Signal, nearby_signals
from recleak.order.remedies import CutInTime, DropTime
from recleak.tasks import Public
from recleak.tasks.retrieval import Queries


class LaterEventsChannel(WithheldChannel):
    name = "time"
    remedies = (CutInTime(), DropTime())

    def obstacle(self, public: Public) -> Unmeasured | None:
        assert isinstance(public, Queries)
        if public.train.time is None or not np.ptp(public.train.time):
            return Unmeasured(
                "not-applicable",
                "The events have no times. If the data has some, add --columns time=NAME.",
            )
        if not public.sequential:
            return Unmeasured(
                "not-applicable",
                "The hidden items are not the users' latest, and their times are not published.",
            )
        if public.time is not None and not public.looks_forward:
            return Unmeasured(
                "inconclusive",
                "Users have published events that are later than their hidden one. These "
                "may show it, and the honest model reads them too. Hide each user's last event.",
            )
        return None

    def signals(self, public: Queries, view: QueryView) -> list[Signal]:
        assert view.timeline is not None
        return nearby_signals(view.timeline, _side(public))

    def columns(self, public: Queries, view: QueryView) -> list[Floats]:
        assert view.timeline is not None
        lifts = partial(view.timeline.lifts, view.lists)
        return lifts(_side(public)) + lifts("before")[1:]


def _side(public: Queries) -> Side:
    return "before" if public.withheld else "after"
