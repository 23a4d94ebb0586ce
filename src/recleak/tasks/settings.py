"""How a contest is scored. The order and probe audits share these options."""

from pydantic import ConfigDict, Field

from recleak.core.settings import Settings
from recleak.metrics import Answers, Metric


class Scoring(Settings):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    metric: str | Metric | None = None
    """The contest's metric, such as auc, error, logloss or rmse. Default: that of the task."""
    tolerance: float | None = Field(default=None, gt=0)
    """The largest gain that is no leak. Default: 0.005; for rmse, 0.005 standard deviations."""

    def tolerance_for(self, metric: Metric, answers: Answers) -> float:
        """The stated tolerance, or else the metric's own."""
        return self.tolerance or metric.tolerance(answers)
