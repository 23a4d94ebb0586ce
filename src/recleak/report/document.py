"""The report of one run, and its forms as JSON and HTML."""

import html
import json
from importlib.metadata import version
from pathlib import Path
from typing import Self

import polars as pl
from pydantic import Field, ValidationError

from recleak.core.errors import InputError
from recleak.core.exhibits import Table
from recleak.core.output import write_texts
from recleak.core.settings import Frozen
from recleak.data.ratings import Ratings
from recleak.data.splits import Split
from recleak.data.summary import Summary
from recleak.report.findings import AuditResult, Finding
from recleak.report.redaction import public_summary, rounded
from recleak.report.wording.headline import gaps, headline
from recleak.report.wording.names import tally, verdict_label
from recleak.report.wording.vocabulary import subject

SCHEMA = 1

_FRAME_COLUMNS = {
    **dict.fromkeys(("audit", "name", "verdict", "metric"), pl.String()),
    **dict.fromkeys(("baseline", "attacked", "gain", "low", "high", "tolerance"), pl.Float64()),
    "what_if": pl.Boolean(),
}


class Report(Frozen):
    """Findings, and how the data behind them was read. It holds no id, label or secret.

    `findings` has them all, `leaks` those that are no what-ifs, and `headline` the verdict in
    words. `write` saves the page and the JSON into a folder, and `read` opens them again.
    """

    seed: int | None
    """None for a release, whose seed is a secret."""
    data: Summary
    split: str | None
    audits: tuple[AuditResult, ...]
    preface: tuple[Table, ...] = ()
    command: str | None = None
    inputs: tuple[Path, ...] = Field(default=(), repr=False)

    @classmethod
    def of(cls, data: Ratings | Split, *audits: AuditResult, seed: int | None) -> Self:
        parts = (data.train, data.test) if isinstance(data, Split) else (data,)
        return cls(
            seed=seed,
            data=public_summary(data),
            split=data.description if isinstance(data, Split) else None,
            audits=rounded(audits),
            inputs=tuple(file for part in parts for file in part.reading.files),
        )

    def with_audits(self, *audits: AuditResult) -> Self:
        """Another report about the same data."""
        return self.model_copy(update={"audits": rounded(audits)})

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """Open a report.json, or the folder that holds one."""
        path = Path(path, "report.json") if Path(path).is_dir() else Path(path)
        try:
            stored = json.loads(path.read_bytes())
            if stored["schema"] > SCHEMA:
                raise InputError(f"{path} has schema {stored['schema']}: use a later recleak.")
            for audit in stored["audits"]:
                audit["findings"] = [f for f in stored["findings"] if f["audit"] == audit["audit"]]
            return cls(**{key: stored[key] for key in cls.model_fields.keys() & stored.keys()})
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}.") from None
        except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, ValidationError):
            raise InputError(f"{path} is not a report that recleak wrote.") from None

    @property
    def subject(self) -> str:
        """What was audited, in a few sentences."""
        return subject(self.data, self.split)

    @property
    def headline(self) -> list[str]:
        """The verdict, then what else is open and what was not checked, a sentence each."""
        is_contest = self.seed is None and any(audit.audit == "order" for audit in self.audits)
        return headline(self.findings, gaps(self.audits, self.data), is_contest=is_contest)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return tuple(finding for audit in self.audits for finding in audit.findings)

    @property
    def leaks(self) -> tuple[Finding, ...]:
        """The leaks in the release as described, without the what-ifs."""
        return tuple(f for f in self.findings if f.verdict == "leak" and not f.what_if)

    @property
    def notes(self) -> tuple[str, ...]:
        """What was assumed, and what was left out."""
        return tuple(note for audit in self.audits for note in audit.notes)

    def finding(self, name: str) -> Finding:
        by_name = {finding.name: finding for finding in self.findings}
        if name not in by_name:
            raise KeyError(f"There is no finding {name!r}. This report has {', '.join(by_name)}.")
        return by_name[name]

    def to_frame(self) -> pl.DataFrame:
        """A row for each finding, with its verdict and numbers."""
        rows = [finding.model_dump(include=set(_FRAME_COLUMNS)) for finding in self.findings]
        return pl.DataFrame(rows, schema=_FRAME_COLUMNS)

    def to_json(self) -> str:
        plain = self.model_dump(mode="json")
        document = {
            "schema": SCHEMA,
            "recleak": version("recleak"),
            "verdict": " ".join(self.headline),
            **{key: plain[key] for key in ("seed", "command", "data", "split", "preface")},
            "findings": [finding for audit in plain["audits"] for finding in audit.pop("findings")],
            "audits": plain["audits"],
        }
        return json.dumps(document, indent=2, allow_nan=False)

    def to_html(self) -> str:
        """One page that needs no other file and no network."""
        from recleak.report.pages import render_page

        return render_page("report.html", report=self)

    def files(self) -> dict[str, str]:
        """The text of each file that `write` writes, by name."""
        return {"report.html": self.to_html(), "report.json": self.to_json()}

    def write(self, folder: str | Path) -> Path:
        """Write report.html and report.json into `folder`, and return the page's path."""
        write_texts(Path(folder), self.files(), inputs=self.inputs)
        return Path(folder, "report.html")

    def _repr_html_(self) -> str:
        """The page in a frame of its own, so that its style leaves the notebook's alone."""
        style = "width: 100%; height: 40rem; border: 1px solid #dde1e6; resize: vertical"
        return f'<iframe style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return f"Report({tally(self.findings)})"

    def __str__(self) -> str:
        lines = (f"{f.name}: {verdict_label(f)}. {f.reason}" for f in self.findings)
        return "\n".join([" ".join(self.headline), *lines])
