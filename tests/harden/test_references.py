import numpy as np
import polars as pl
import pytest

import recleak
from recleak.harden.release import redraw

ITEMS = 400


def spaced(numbers):
    return [" ".join(map(str, row)) for row in numbers]


@pytest.mark.parametrize(
    ("name", "spacing", "most", "length", "holds_ids"),
    [
        ("also_viewed", 1, 100, 5, True),
        ("neighbours", 1, ITEMS, 5, True),
        ("follow_up", 17, ITEMS, 1, True),
        ("tags", 1, 60, 5, False),
        ("shelf", 1, ITEMS, 1, False),
    ],
)
def test_numbers_are_renumbered_where_they_are_ids(name, spacing, most, length, holds_ids):
    rng = np.random.default_rng(0)
    ids = spacing * np.arange(1, ITEMS + 1)
    rows = pl.DataFrame(
        {
            "user": np.arange(4_000) // 40,
            "item": np.resize(ids, 4_000),
            "rating": ids.repeat(10) % 5,
        }
    )
    cells = spaced(rng.choice(ids[:most], (ITEMS, length)))
    split = recleak.load_split(rows, items=pl.DataFrame({"item": ids, name: cells}))
    release = redraw(split, seed=1)

    old = dict(enumerate(release.originals["item"], 1))
    published = {
        old[item]: " ".join(old[int(one)] for one in str(cell).split()) if holds_ids else str(cell)
        for item, cell in release.split.train.tables[0].frame.select("item", name).rows()
    }
    assert published == dict(zip(map(str, ids), cells, strict=True))
