from contextlib import contextmanager

import pytest

from recleak.core import progress
from recleak.core.errors import InputError
from recleak.core.parallel import parallel_map, workers
from recleak.core.seeds import generator


def draw(unit):
    return generator(0, unit).random()


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_results_keep_their_order_on_any_number_of_workers(jobs):
    with workers(jobs):
        assert parallel_map(draw, range(20), label="Drawing") == list(map(draw, range(20)))


def test_progress_counts_the_outer_units_only():
    heard = []

    @contextmanager
    def listener(label, total):
        yield lambda steps: heard.append((label, total, steps))

    with progress.listening(listener), workers(1):
        parallel_map(lambda _: parallel_map(draw, range(5), label="In"), range(2), label="Out")
    assert heard == [("Out", 2, 1)] * 2


def test_zero_jobs_is_refused():
    with pytest.raises(InputError, match="at least 1"), workers(0):
        pass
