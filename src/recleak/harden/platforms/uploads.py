"""Write what a platform takes into `private/<platform>/` of a finished competition."""

import io
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any, Literal, TypeAlias
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from jinja2 import Environment, PackageLoader, StrictUndefined
from markdown_it import MarkdownIt

from recleak.core.errors import InputError
from recleak.harden.platforms.bundle import standalone
from recleak.harden.platforms.hosted import HostedScorer
from recleak.harden.scoring.competition import Competition, Rules
from recleak.harden.scoring.matching import IGNORED, PUBLIC
from recleak.harden.scoring.reading import read_solution
from recleak.leaderboard.mechanisms.rounded import Rounded, Truncated

PlatformName: TypeAlias = Literal["kaggle", "codabench", "evalai", "evalai-remote"]
Files: TypeAlias = Mapping[str, str | bytes | Path]

_STEPS = "UPLOAD.md"
_DAYS = 60  # Where the budget was given without a length.
_SHOWN_DECIMALS = 5  # The private score is exact, and needs digits to tell teams apart.
_TERMS = "Use the data for this competition alone. Each participant may use one account.\n"


@dataclass(frozen=True)
class _Upload:
    """A competition, and what the templates say of it."""

    folder: Competition
    facts: Mapping[str, Any]

    def render(self, template: str) -> str:
        templates = Environment(
            loader=PackageLoader(__package__),
            undefined=StrictUndefined,
            trim_blocks=True,
            keep_trailing_newline=True,
        )
        return templates.get_template(f"{template}.jinja").render(self.facts)


def keeps_state(platform: str) -> bool:
    """Whether the platform's scorer knows the team and remembers it, as a guarded board needs."""
    if platform not in _PLATFORMS:
        raise InputError(f"There is no platform {platform!r}. Choose from {', '.join(_PLATFORMS)}.")
    return platform == "evalai-remote"


def export(platform: PlatformName, folder: Competition) -> Path:
    """Write the upload, and give the path of the page with its steps, from the folder's root."""
    rules = folder.read_rules()
    if not (keeps_state(platform) or isinstance(rules.mechanism, Rounded)):
        raise InputError(f"A scorer on {platform} can only round: it keeps no state.")
    upload, target = _Upload(folder, _facts(platform, folder, rules)), folder.private / platform
    target.mkdir()
    steps = upload.render(f"{platform.partition('-')[0]}.md")
    for name, content in {**_PLATFORMS[platform](upload), _STEPS: steps}.items():
        (target / name).write_bytes(_as_bytes(content))
    return (target / _STEPS).relative_to(folder.root)


def _facts(platform: str, folder: Competition, rules: Rules) -> dict[str, Any]:
    file = read_solution(folder.solution, rules)
    decimals = getattr(rules.mechanism, "decimals", _SHOWN_DECIMALS)
    # Kaggle has no limit in all, so the daily one and the dates must keep to the audited budget.
    per_day = rules.per_day or max(rules.budget // (rules.days or _DAYS), 1)
    days = min(rules.days or _DAYS, max(rules.budget // per_day, 1))
    start = datetime.now(UTC).date()
    return {
        "rules": rules,
        "remote": keeps_state(platform),
        "scorer": HostedScorer(
            metric=rules.metric.name,
            id_column=file.id_column,
            label_column=file.label_column,
            list_column=file.list_column,
            lowest=str(rules.bounds[0]),
            highest=str(rules.bounds[1]),
            catalogue=file.solution.catalogue,
            grid=10.0**-decimals,
            truncates=isinstance(rules.mechanism, Truncated),
        ),
        "parts": {name: int(rows.sum()) for name, rows in file.parts.items()},
        "rows": len(file.solution.ids),
        "public_id": int(file.solution.ids[file.parts[PUBLIC]][0]),
        "decimals": max(decimals + 1, _SHOWN_DECIMALS),
        "per_day": per_day,
        "days": days,
        "start": start,
        "after": lambda more: start + timedelta(days + more),
    }


def _kaggle(upload: _Upload) -> Files:
    return {"metric.py": standalone(upload.render("kaggle.py"))}


def _codabench(upload: _Upload) -> Files:
    public = upload.folder.public
    bundle: Files = {
        "competition.yaml": upload.render("codabench.yaml"),
        "logo.png": _logo(),
        "pages/task.md": upload.folder.page,
        "pages/submitting.md": "Upload a zip with one CSV file. Your last submission counts.\n",
        "pages/terms.md": _TERMS,
        "scoring_program/metadata.yaml": "command: python3 /app/program/score.py /app\n",
        "scoring_program/score.py": standalone(upload.render("codabench.py")),
        **{
            f"reference_{part.lower()}/solution.csv": _only(part, upload)
            for part in upload.facts["parts"]
        },
        **{
            f"public_data/{path.relative_to(public).as_posix()}": path
            for path in sorted(public.rglob("*"))
            if path.is_file()
        },
    }
    return {"bundle.zip": _zipped(bundle)}


def _evalai(upload: _Upload) -> Files:
    remote, html = upload.facts["remote"], MarkdownIt("js-default").render
    script = '"""The organiser scores submissions on their own machine."""\n'
    if not remote:
        script = standalone(upload.render("evalai.py"))
    submitting = "Upload a CSV file like `sample_submission.csv`."
    if not remote:
        submitting += " Make one submission public: only that one is ranked."
    page = html(upload.folder.page.read_text("utf-8"))
    bundle: Files = {
        "challenge_config.yaml": upload.render("evalai.yaml"),
        "logo.png": _logo(),
        "templates/task.html": page,
        "templates/submitting.html": html(submitting),
        "templates/terms.html": html(_TERMS),
        "evaluation_script.zip": _zipped({"__init__.py": script}),
        "annotations/solution.csv": "The answers stay with the organiser.\n"
        if remote
        else upload.folder.solution,
    }
    evaluator = {"evaluate.py": upload.render("evalai-remote.py")} if remote else {}
    return {"challenge.zip": _zipped(bundle), **evaluator}


_PLATFORMS: dict[str, Callable[[_Upload], Files]] = {
    "kaggle": _kaggle,
    "codabench": _codabench,
    "evalai": _evalai,
    "evalai-remote": _evalai,
}


def _only(part: str, upload: _Upload) -> str:
    """The solution with one part's answers alone. The other rows stay, to be checked for."""
    table = pl.read_csv(upload.folder.solution, infer_schema=False, glob=False)
    label, usage = table.columns[1], table.columns[-1]
    kept = pl.when(pl.col(usage) == part)
    return table.with_columns(
        kept.then(pl.nth(1)).otherwise(pl.lit("0")).alias(label),
        kept.then(pl.last()).otherwise(pl.lit(IGNORED)).alias(usage),
    ).write_csv()


def _logo() -> bytes:
    return files(__package__).joinpath("templates/logo.png").read_bytes()


def _as_bytes(content: str | bytes | Path) -> bytes:
    if isinstance(content, Path):
        return content.read_bytes()
    return content.encode() if isinstance(content, str) else content


def _zipped(contents: Files) -> bytes:
    archive = io.BytesIO()
    # The lowest level is several times faster, and a few percent larger.
    with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1) as file:
        for name, content in contents.items():
            if isinstance(content, Path):
                file.write(content, name)
            else:
                file.writestr(name, content)
    return archive.getvalue()
