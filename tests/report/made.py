"""Reports from made-up findings."""

import numpy as np
from rich.console import Console

from recleak.data.ratings import Ratings
from recleak.report.document import Report
from recleak.report.findings import AuditResult, Finding


def finding(name="time", verdict="leak", audit="order", **fields):
    numbers = {"baseline": 0.7, "attacked": 0.8, "gain": 0.1, "low": 0.05, "high": 0.15}
    words = {"question": "Does it?", "reason": "It does.", "metric": "auc"}
    return Finding(audit=audit, name=name, verdict=verdict, **numbers | words | fields)


def report(*findings, seed=7):
    ratings = Ratings.from_columns(user=np.arange(3), item=np.arange(3), rating=np.array([1, 3, 5]))
    audits = (
        AuditResult(audit=audit, findings=tuple(f for f in findings if f.audit == audit))
        for audit in dict.fromkeys(f.audit for f in findings)
    )
    return Report.of(ratings, *audits, seed=seed)


def printed(renderable, width=120):
    console = Console(width=width, color_system=None)
    with console.capture() as capture:
        console.print(renderable)
    return capture.get()
