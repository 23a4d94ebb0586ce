"""Compare the masking schemes on one data set."""

from collections.abc import Sequence

from recleak.core.errors import InputError
from recleak.core.exhibits import Table
from recleak.core.parallel import one_thread
from recleak.core.seeds import DEFAULT_SEED
from recleak.data.loading import Source, load
from recleak.mask.build import cells_to_mask, require_users
from recleak.privacy.schemes import Scheme
from recleak.privacy.sweep import Comparison, Point, candidates, compare_schemes
from recleak.report.findings import AuditResult
from recleak.report.wording.mask import sweep as wording

DEFAULT_MAX_LOSS = 0.1


class Sweep(Comparison):
    max_loss: float
    best: Point | None
    """The least exposed of the settings that lose at most `max_loss`."""

    @property
    def advice(self) -> str:
        return wording.advice(self, self.best, self.max_loss)

    @property
    def table(self) -> Table:
        return wording.table(self)

    def added_to(self, audit: AuditResult) -> AuditResult:
        """An audit's result, with this sweep's advice, chart and figures."""
        additions = {
            "exhibits": (wording.chart(self), self.table, *audit.exhibits),
            "notes": (self.advice, *audit.notes),
            "figures": audit.figures | {"sweep": self.model_dump(mode="json")},
        }
        return audit.model_copy(update=additions)


@one_thread()
def sweep(
    data: Source,
    *,
    max_loss: float = DEFAULT_MAX_LOSS,
    schemes: Sequence[Scheme] | None = None,
    tolerance: float | None = None,
    seed: int = DEFAULT_SEED,
) -> Sweep:
    """Mask the ratings in each way, attack the result, and train a recommender on it.

    Without `schemes`, each scheme is tried at a few strengths that suit this data's density.
    The best is the least exposed that loses at most `max_loss` of the data's use, as a fraction.
    `tolerance` is the largest gain with which a setting passes.
    """
    if not 0 <= max_loss <= 1:
        raise InputError(f"max_loss is a fraction between 0 and 1, not {max_loss}.")
    truth = cells_to_mask(load(data))
    require_users(truth)
    schemes = [scheme.suited_to(truth) for scheme in schemes or candidates(truth)]
    compared = compare_schemes(truth, schemes, tolerance=tolerance, seed=seed)
    affordable = (point for point in compared.points if point.loss <= max_loss)
    best = min(affordable, key=lambda point: point.exposure, default=None)
    return Sweep(**dict(compared), max_loss=max_loss, best=best)
