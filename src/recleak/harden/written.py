"""Write a release, and attack it as it stands in the files."""

from dataclasses import replace

import numpy as np

from recleak.data.splits import Split
from recleak.harden import answers, files
from recleak.harden.release import Release
from recleak.harden.scoring.competition import Competition
from recleak.harden.variants import still_published
from recleak.order.audit import audit_channels
from recleak.order.results import OrderResult
from recleak.order.settings import OrderSettings
from recleak.tasks import metric_for, prepare


def write_public(release: Release, folder: Competition) -> Split:
    """Returns the release without its training rows. Those are read back, and not held twice."""
    files.write_release(folder, release)
    return replace(release.split, train=release.split.train.take(np.arange(0)))


def attack_written(
    published: Split, folder: Competition, order: OrderSettings, *, seed: int
) -> OrderResult:
    """The answers stay in memory until all is well, so a killed run leaves none behind."""
    solution = answers.solution(published, metric_for(published, order.metric))
    if published.test.is_public is None:
        solution = solution.drop("Usage")
    split = files.read_back(folder, published, solution)
    known = still_published(order.known_in_advance, split)
    problem = prepare(split, metric=order.metric, known_in_advance=known, seed=seed)
    return audit_channels(problem, order, seed=seed)
