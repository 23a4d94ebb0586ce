"""From a release to a competition that has been attacked in turn."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Literal, Unpack

from recleak.core import progress
from recleak.core.errors import InputError, LeakError
from recleak.core.output import Output, staged_together
from recleak.core.parallel import meanwhile, one_thread
from recleak.core.seeds import or_entropy, spawn
from recleak.data.loading import Source, SplitArguments, load_split
from recleak.data.splits import Split
from recleak.harden import answers, files, platforms
from recleak.harden.release import redraw
from recleak.harden.scoring.competition import Competition, Rules, require_named
from recleak.harden.scoring.writing import write_competition
from recleak.harden.search import Search
from recleak.harden.settings import HardenSettings
from recleak.harden.source import AuditedSource
from recleak.harden.usage import with_usage
from recleak.harden.written import attack_written, write_public
from recleak.leaderboard.description import MECHANISM_OPTIONS
from recleak.order.audit import audit_channels
from recleak.order.remedies.base import Change
from recleak.order.remedies.time import TIME_CHANGES, TimeChange
from recleak.order.settings import OrderSettings
from recleak.privacy.audit import audit_plain
from recleak.probe.assessment import EXACT
from recleak.probe.audit import audit_leaderboard
from recleak.probe.choice.mechanism import Choice, choose_mechanism
from recleak.probe.settings import ProbeSettings
from recleak.report.document import Report
from recleak.report.findings import AuditResult
from recleak.report.wording import harden as wording
from recleak.report.wording.order.section import order_section
from recleak.report.wording.privacy.section import privacy_section
from recleak.report.wording.probe.section import probe_section
from recleak.tasks import Problem, metric_for, prepare


@dataclass(frozen=True)
class Hardened:
    """What `harden` wrote. `report` is the audit of the written files."""

    folder: Path
    changes: tuple[Change, ...]
    rules: Rules
    choice: Choice
    honest_loss: float
    """How much worse the honest model scores on the written files than on yours."""
    before: Report
    """The audit of the release as you gave it."""
    report: Report
    upload: Path | None
    """For a platform, the page with the steps to take there."""

    @property
    def time(self) -> TimeChange:
        made = [change.transform for change in self.changes]
        return next((name for name, remedy in TIME_CHANGES.items() if remedy in made), "keep")


@one_thread()
def harden(
    data: Source | Split,
    out: str | Path,
    *,
    time: TimeChange | Literal["auto"] = "auto",
    known_in_advance: Sequence[str] = (),
    min_group: int = 5,
    leaderboard: ProbeSettings | None = None,
    platform: platforms.PlatformName | None = None,
    accept_leak: bool = False,
    overwrite: bool = False,
    seed: int | None = None,
    command: str | None = None,
    **options: Unpack[SplitArguments],
) -> Hardened:
    """Write `out/public` for participants and `out/private` for the organiser.

    The written files are attacked with fresh seeds. If they or the final ranking leak, nothing is
    written and `LeakError` is raised.

    Parameters
    ----------
    out
        The folder to write.
    time
        What to publish of the times. `auto` takes the mildest change that closes their leak.
    known_in_advance
        Columns or files that a deployed model has before the outcome.
    min_group
        Users' attributes are coarsened until this many people share each combination.
    leaderboard
        The metric, budget, public share and tolerance. It may name a mechanism.
    platform
        Also write the upload for `kaggle`, `codabench`, `evalai` or `evalai-remote`.
    accept_leak
        Write the competition even if it leaks.
    overwrite
        Replace an earlier competition in `out`, if it has no scores and no files of yours.
    seed
        For tests only: whoever guesses it can undo the shuffle.
    command
        A command line to quote in the report.
    """
    settings = HardenSettings(
        time=time,
        known_in_advance=known_in_advance,  # type: ignore[arg-type]
        min_group=min_group,
        platform=platform,
        accept_leak=accept_leak,
    )
    secret, board = or_entropy(seed), _checked(leaderboard, settings)
    split = load_split(data, seed=secret, **options)
    require_named(metric_for(split, board.metric))
    inputs = split.train.reading.files + split.test.reading.files
    output = Output(Path(out), overwrite, files.replaceable)
    with staged_together(output, inputs=inputs) as (draft,):
        hardened = _build(split, Competition(draft), settings, board, secret)
        report = hardened.report.model_copy(update={"command": command})
        report.write(Competition(draft).private)
        files.write_manifest(Competition(draft))
    folder = Path(out).resolve()
    upload = None if hardened.upload is None else folder / hardened.upload
    return replace(hardened, folder=folder, report=report, upload=upload)


def _checked(board: ProbeSettings | None, settings: HardenSettings) -> ProbeSettings:
    board = ProbeSettings() if board is None else board
    if not isinstance(board, ProbeSettings):
        raise InputError(f"leaderboard should be a ProbeSettings, not a {type(board).__name__}.")
    weaker = {"attack", "sample", "training_data", "paper"}
    if board.model_dump(include=weaker, exclude_defaults=True):
        raise InputError("harden always runs the strongest attack, on the whole test part.")
    if _is_stateless(settings) and board.scoring_rule().keeps_state:
        raise InputError(
            f"{settings.platform} keeps no state between submissions, so it cannot run "
            f"{board.mechanism}. Leave out --mechanism, or use --platform evalai-remote."
        )
    # This board is real even where all its options are the defaults, so no finding is a what-if.
    return board.model_copy(update={"accounts": board.accounts or 1})


def _is_stateless(settings: HardenSettings) -> bool:
    return settings.platform is not None and not platforms.keeps_state(settings.platform)


def _build(
    split: Split, folder: Competition, settings: HardenSettings, board: ProbeSettings, secret: int
) -> Hardened:
    split, file_names = files.with_file_names(split, settings.known_in_advance)
    known = tuple(file_names.get(name, name) for name in settings.known_in_advance)
    order = OrderSettings(metric=board.metric, tolerance=board.tolerance, known_in_advance=known)
    # Summarising copies every row, so it is done while little else is held.
    blank = Report.of(split, seed=None)
    fit_source = partial(prepare, split, metric=board.metric, known_in_advance=known)
    source, source_section = _audited(fit_source(), order)
    with progress.task("Looking for the mildest changes"):
        search = Search(source, settings, order, secret=secret)
    # The search may have fitted itself to its own seeds, so the last word goes to others.
    fresh = spawn(secret, "audit")
    while True:
        plan = search.plan()
        published = write_public(redraw(plan.split, seed=secret, known_in_advance=known), folder)
        written = attack_written(published, folder, order, seed=fresh)
        if not search.escalate(written):
            break
        shutil.rmtree(folder.root)

    def costs_and_risks() -> tuple[tuple[Change, ...], AuditResult]:
        risks = audit_plain(written.problem.whole.train, seed=fresh)
        return tuple(search.costs(plan)), privacy_section(risks, split.train)

    with meanwhile(costs_and_risks) as found:
        problem, usage = with_usage(written.problem, board, seed=fresh, secret=secret, known=known)
        choice = choose_mechanism(problem, board, seed=fresh, stateless=_is_stateless(settings))
        changes, people = found()
    sections = order_section(written), probe_section(choice.guarded), people
    after = blank.with_audits(*sections)
    if not settings.accept_leak and (leaks := wording.blocking(after)):
        raise LeakError(wording.refusal(leaks, choice, has_usage=usage is None), after)

    plain = choice.plain
    if usage is not None and usage.name not in ("row", "list"):
        # Drawing by groups is one of the changes, so the board before it is another one.
        rounding = board.model_copy(update=dict.fromkeys(("mechanism", *MECHANISM_OPTIONS)))
        plain = audit_leaderboard(fit_source(), rounding, seed=fresh)
    before = blank.with_audits(source_section, probe_section(plain))
    metric = problem.metric
    stateless = choice.mechanism if _is_stateless(settings) else EXACT
    published = replace(published, train=problem.whole.train)
    rules = Rules.of(published, metric, board, mechanism=choice.mechanism, stateless=stateless)
    solution = answers.solution(published, metric)
    write_competition(
        folder,
        answers.with_usage_of(solution, problem.whole),
        rules,
        users=answers.users(problem.whole, len(solution)),
        honest=answers.honest_submission(problem, len(solution)),
    )
    upload = None if settings.platform is None else platforms.export(settings.platform, folder)
    preface = (
        wording.comparison(before, after, source.honest, written),
        wording.changes_table(split, changes, metric),
        wording.board_table(choice, usage, board),
    )
    report = after.model_copy(update={"preface": preface})
    loss = metric.gain(written.honest, source.honest)
    return Hardened(folder.root, changes, rules, choice, loss, before, report, upload)


def _audited(problem: Problem, order: OrderSettings) -> tuple[AuditedSource, AuditResult]:
    audit = audit_channels(problem, order)
    return AuditedSource.of(audit), order_section(audit)
