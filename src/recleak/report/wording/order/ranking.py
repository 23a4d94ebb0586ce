"""What the channels of the ranking tasks are called, and how to close each."""

from recleak.order.channels.base import Channel
from recleak.order.channels.ranking.candidates import CandidateChannel
from recleak.order.channels.ranking.ids import RetrievalIdChannel
from recleak.order.channels.ranking.overlap import OverlapChannel
from recleak.order.channels.ranking.row_order import RetrievalRowOrderChannel
from recleak.order.channels.ranking.ties import TieChannel
from recleak.order.channels.ranking.time import LaterEventsChannel
from recleak.report.wording.order.base import Wording

RANKING_WORDINGS: dict[type[Channel], Wording] = {
    LaterEventsChannel: Wording(
        subject="other users' later events",
        knows="what others met after each hidden event, which a recommender in service could not"
        " know",
        fix="Split at one moment in time, so that no published event is later than a hidden one. "
        "`recleak harden` does this where it is what leaks.",
    ),
    RetrievalRowOrderChannel: Wording(
        subject="the order of the rows and users",
        knows="which rows and which users stand near each other in the files",
        fix="Shuffle the users and the test rows, and give the users fresh ids, as `recleak "
        "harden` does. Each user's sequence keeps its order.",
    ),
    RetrievalIdChannel: Wording(
        subject="the ids",
        knows="the ids as numbers: which are close, and which were skipped where",
        fix="Draw item, user and row ids at random, as `recleak harden` does. Ids that are given "
        "out by first appearance, before the split, mark where each hidden new item stood.",
    ),
    TieChannel: Wording(
        subject="the order of events with equal times",
        knows="the order in which events with equal times were written down",
        fix="Put events with equal times in a random order before the split, as `recleak harden` "
        "does.",
        handicap="fitted again with those events shuffled",
    ),
    OverlapChannel: Wording(
        subject="rows that hold other rows' answers",
        knows="which of them repeat or continue a test row's events",
        fix="Publish one test row for each session, and no hidden event a second time, as `recleak "
        "harden` does. Shuffling does not close this.",
    ),
    CandidateChannel: Wording(
        subject="the way the lists were made",
        knows="each candidate's place in its list, how often it is listed, and the user's later "
        "lists",
        fix="Shuffle each list, draw its wrong items as often as others choose them, and publish "
        " one test list for each user. `recleak harden` does as much of this as is needed.",
        handicap="without what it owes to the way the wrong items were sampled",
    ),
}
