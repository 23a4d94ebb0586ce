"""What every scorer asks of its input. It needs NumPy alone."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from recleak.core.arrays import Floats
from recleak.core.errors import InputError
from recleak.metrics.base import Answers, Metric


def check_predictions(
    predictions: ArrayLike,
    *,
    count: int,
    bounds: tuple[float, float],
    name_of: Callable[[int], str] = "place {}".format,
) -> Floats:
    """`count` finite numbers within the bounds, as a vector. No message depends on a label.

    `name_of` turns the place of a faulty prediction into words, such as its row's id.
    """
    values = _vector(predictions, "predictions")
    if len(values) != count:
        raise InputError(f"The submission has {len(values):,} predictions, not {count:,}.")
    lowest, highest = bounds
    for faulty, fault in (
        (~np.isfinite(values), "that is not a finite number"),
        ((values < lowest) | (values > highest), f"outside {lowest:g} to {highest:g}"),
    ):
        faults = int(faulty.sum())
        if faults:
            others = f" (and {faults - 1:,} more)" if faults > 1 else ""
            first = name_of(int(faulty.argmax()))
            raise InputError(f"The submission has a prediction {fault} for {first}{others}.")
    return values


def check_answers(metric: Metric, labels: ArrayLike | Answers) -> Answers:
    """Answers that this metric can score."""
    answers = labels if isinstance(labels, Answers) else Answers(_vector(labels, "labels"))
    if not len(answers) or not np.isfinite(answers.labels).all():
        raise InputError("The labels should be finite numbers, and there should be at least one.")
    if metric.target != "rating" and ((answers.labels != 0) & (answers.labels != 1)).any():
        raise InputError(f"Under {metric.label}, each label should be 0 or 1.")
    if metric.target == "ranking" and answers.starts is None:
        raise InputError(f"{metric.label} scores lists: pass the labels as recleak.Answers.")
    if ranks_all_rows(metric, answers) and answers.labels.all() == answers.labels.any():
        raise InputError(f"{metric.label} needs labels of both classes.")
    return answers


def ranks_all_rows(metric: Metric, answers: Answers) -> bool:
    """Whether each row is ranked against all the others, as under AUC, and not within a list."""
    return metric.ranks_only and metric.target == "like" and answers.starts is None


def _vector(values: ArrayLike, name: str) -> Floats:
    try:
        vector = np.asarray(values).astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(f"The {name} should be numbers.") from None
    if vector.ndim != 1:
        raise InputError(f"The {name} should be one flat vector, not of shape {vector.shape}.")
    return vector
