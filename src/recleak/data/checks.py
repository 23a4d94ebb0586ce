"""What a table must have before an audit can say anything about it."""

from recleak.core.errors import InputError
from recleak.data.ratings import Ratings

MIN_ROWS = 10


def require_labels(ratings: Ratings, *, min_rows: int = MIN_ROWS) -> None:
    """Refuse a table with no ratings, too few rows, or one class only."""
    values, source = ratings.values, ratings.reading.source
    if len(values) < min_rows:
        raise InputError(
            f"{source} has too few rows to audit: {len(values)}, where {min_rows} are needed."
        )
    lowest, highest = values.min(), values.max()
    if lowest == highest:
        raise InputError(
            f"Every rating in {source} is {lowest:g}, so there is one class only. The order, "
            "probe and privacy audits all need labels: both likes and dislikes."
        )
    liked = ratings.liked
    if liked.all() or not liked.any():
        raise InputError(
            f"{'Every' if liked.any() else 'No'} rating in {source} is above "
            f"{ratings.like_above:g}, so there is one class only. Its ratings run from "
            f"{lowest:g} to {highest:g}: choose --like-above between them."
        )
