"""Which rows of a table or a split tell what each person did."""

from recleak.data.ratings import Ratings
from recleak.data.splits import Split, whole
from recleak.data.stacking import with_unlabelled


def searchable_rows(split: Split) -> Ratings:
    """Both parts, unless only the training part has times: they tell more than further rows."""
    return split.train if split.train.time is not None and split.test.time is None else whole(split)


def histories(ratings: Ratings) -> Ratings:
    """What each person did: in lists of candidates, those that she chose."""
    if ratings.query is not None and ratings.rating is not None:
        return ratings.take(ratings.liked).without_ratings()
    if ratings.is_prefix is not None and not ratings.is_prefix.all():
        # The prefixes of one session would pass for several people who hide one another.
        ratings = ratings.take(~ratings.is_prefix)
    return with_unlabelled(ratings)
