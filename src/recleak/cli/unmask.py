"""`recleak unmask`."""

from pathlib import Path

from recleak.cli.app import LEAK_FOUND
from recleak.cli.console import running, show, show_findings
from recleak.cli.masking import MaskingOptions
from recleak.cli.options import AuditRun, FailOnLeak, Json, Overwrite
from recleak.core.errors import InputError
from recleak.core.output import Output, is_within, staged_together
from recleak.data.io.writing import write_csv
from recleak.data.loading import load
from recleak.mask import unmasking
from recleak.mask.files import load_release


def unmask(
    *masked: Path,
    out: Path,
    scheme: str | None = None,
    masking: MaskingOptions = MaskingOptions(),
    truth: str | None = None,
    key: Path | None = None,
    id_map: Path | None = None,
    item_map: Path | None = None,
    users: Path | None = None,
    tolerance: float | None = None,
    like_above: float | None = None,
    columns: str | None = None,
    report: Path | None = None,
    overwrite: Overwrite = False,
    json: Json = False,
    fail_on_leak: FailOnLeak = False,
    run: AuditRun = AuditRun(),
) -> int:
    """Attack a masked release. Settings that you leave out are estimated from the file.

    Parameters
    ----------
    masked
        A file of user, item and a value on any scale, or none. Several releases are compared.
    out
        The CSV file for user, item, p_real and p_like: a row for each masked row, in order.
    scheme
        The scheme that comes closest to the masking. Default: grouped, or ldp with --epsilon.
    truth
        The true ratings, to score the attack on the first file. The guesses don't use them.
    key
        For --truth: the key with which recleak mask replaced the user ids.
    id_map
        For --truth: a table of two columns, each user's true id and her published one.
    item_map
        The same for items.
    users
        For --truth: a table of the true users' attributes.
    tolerance
        The largest gain that is no leak. Default: 0.02, and 0.05 for membership and attributes.
    like_above
        Ratings above this are likes, but for a file of 0 and 1. Default: the middle of their scale.
    columns
        Roles of the masked files' columns, by name or by position from 1.
    report
        A folder for report.html and report.json.
    """
    if report is not None and is_within(out, report):
        raise InputError("The guesses name users, so keep --out outside the --report folder.")
    pages = [] if report is None else [report / "report.html", report / "report.json"]
    outputs = Output(out, overwrite), *(Output(page, overwrite=True) for page in pages)
    with running(run):
        tables = [
            load_release(path, columns=columns, like_above=like_above, unrated="none")
            for path in masked
        ]
        real = None if truth is None else load(truth, like_above=like_above, users=users)
        inputs = [file for table in (*tables, real) if table for file in table.reading.files]
        inputs += filter(None, (key, id_map, item_map))
        for output in outputs:
            output.check(inputs)
        result = unmasking.unmask(
            [*tables],
            scheme=scheme,
            truth=real,
            key=key,
            id_map=id_map,
            item_map=item_map,
            tolerance=tolerance,
            seed=run.seed,
            **masking.settings,
        )
        texts = result.report.files() if pages else {}
        with staged_together(*outputs, inputs=inputs) as (guesses, *drafts):
            write_csv(result.coded, guesses)
            for page, draft in zip(pages, drafts, strict=True):
                draft.write_text(texts[page.name], encoding="utf-8")
    show_findings(result.report, json=json)
    if not json:
        show(
            f"Wrote {len(result.coded):,} rows to {out}.",
            *(f"Full report: {page}" for page in pages[:1]),
        )
    return LEAK_FOUND if fail_on_leak and result.report.leaks else 0
