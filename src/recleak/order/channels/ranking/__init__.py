"""The channels of the ranking tasks, in the order of the report."""

from recleak.models.columns.column import Column
from recleak.order.channels.base import Channel
from recleak.order.channels.catalogue import Catalogue, for_each_id
from recleak.order.channels.ids import IdChannel
from recleak.order.channels.ranking.candidates import CandidateChannel
from recleak.order.channels.ranking.embeddings import RetrievalEmbeddingChannel
from recleak.order.channels.ranking.event_columns import EventColumnChannel
from recleak.order.channels.ranking.ids import RetrievalIdChannel
from recleak.order.channels.ranking.item_columns import ItemColumnChannel
from recleak.order.channels.ranking.later_lists import ImpressionTimeChannel
from recleak.order.channels.ranking.overlap import OverlapChannel
from recleak.order.channels.ranking.row_order import RetrievalRowOrderChannel
from recleak.order.channels.ranking.tables import EventTableChannel, KeyedTableChannel
from recleak.order.channels.ranking.ties import TieChannel
from recleak.order.channels.ranking.time import LaterEventsChannel
from recleak.order.channels.ranking.user_columns import UserColumnChannel
from recleak.order.channels.sequence import RowOrderChannel
from recleak.tasks import Problem
from recleak.tasks.retrieval import Queries


def impression_channels(problem: Problem) -> list[Channel]:
    """Those of the rows themselves. Columns and tables are attacked as beside ratings."""
    return [ImpressionTimeChannel(), RowOrderChannel(), IdChannel(), CandidateChannel(problem)]


def retrieval_channels(problem: Problem) -> list[Channel]:
    public = problem.public
    assert isinstance(public, Queries)
    catalogue = Catalogue(public)
    return [
        LaterEventsChannel(),
        RetrievalRowOrderChannel(),
        RetrievalIdChannel(catalogue),
        *([TieChannel(problem)] if public.sequential else []),
        OverlapChannel(),
        *([] if public.test.query is None else [CandidateChannel(problem)]),
        *(_of_column(column, catalogue) for column in public.columns.values()),
        *([RetrievalEmbeddingChannel(public)] if catalogue.axes else []),
        *(
            (EventTableChannel if table.join in ("events", None) else KeyedTableChannel)(
                table, catalogue
            )
            for table in public.train.tables
        ),
    ]


def _of_column(column: Column, catalogue: Catalogue) -> Channel:
    """A column of the rows may be one of the users or of the items, joined to them."""
    public, cells = catalogue.public, column.cells
    if column.level != "row":
        kind = UserColumnChannel if column.level == "user" else ItemColumnChannel
        return kind(column, catalogue, cells)
    users = public.user if column.in_test else public.train.user
    of_users = for_each_id(cells, users, public.train.n_users)
    if of_users is not None and (cells.code[: len(public.train)] < len(cells.distinct)).any():
        return UserColumnChannel(column, catalogue, of_users)
    if (column.is_known or not column.in_test) and (
        of_items := catalogue.of_items(cells)
    ) is not None:
        return ItemColumnChannel(column, catalogue, of_items)
    return EventColumnChannel(column, catalogue, cells)
