"""Write all that scoring needs into a competition's folder."""

import numpy as np
import polars as pl

from recleak.core.arrays import Floats, Ints
from recleak.data.io.writing import write_csv
from recleak.harden.scoring.competition import Competition, Rules
from recleak.harden.scoring.jackknife import Blocks, assign_blocks, pseudo_values
from recleak.harden.scoring.matching import IGNORED, ItemLists, Values
from recleak.harden.scoring.page import task_page
from recleak.harden.scoring.reading import read_solution
from recleak.harden.scoring.store import create_store
from recleak.metrics.ranking import TopK


def write_competition(
    folder: Competition,
    solution: pl.DataFrame,
    rules: Rules,
    *,
    users: Ints,
    honest: Floats | pl.Series,
) -> None:
    """Write the solution, a sample submission, the participants' page, the rules and a store.

    `solution` has the columns id, label and Usage, under any names, and for impressions the list
    before Usage. Ids are whole numbers. `users` and `honest`, the honest model's submission, follow
    its rows. Where the catalogue is ranked, a label and an honest value are lists of item ids.
    If the honest model saw only a sample of the users, the others have NaN or null.
    """
    folder.public.mkdir(parents=True, exist_ok=True)
    folder.private.mkdir(mode=0o700, exist_ok=True)
    label = solution.columns[1]
    answers = pl.nth(1)
    if rules.catalogue:
        answers = answers.list.unique().list.sort().cast(pl.List(pl.String)).list.join(" ")
    # Only ignored rows lack a label, and platforms refuse a blank one.
    blank = pl.lit("0" if rules.catalogue else 0)
    is_ignored = pl.last().cast(pl.String) == IGNORED
    answers = pl.when(is_ignored).then(blank).otherwise(answers).alias(label)
    write_csv(solution.with_columns(answers), folder.solution)
    sample = solution.select(pl.first(), pl.lit(_sample_value(rules)).alias(label))
    write_csv(sample, folder.public / "sample_submission.csv")
    folder.page.write_text(task_page(rules, solution.columns), encoding="utf-8")
    folder.write_rules(rules)
    create_store(folder.store)

    file, of_row = read_solution(folder.solution, rules), assign_blocks(users)
    values, scores = _values(honest), {}
    is_predicted = values.sizes > 0 if isinstance(values, ItemLists) else ~np.isnan(values)
    for name, rows in file.parts.items():
        part = file.solution.grade(values, rows & is_predicted)
        terms = rules.metric.terms(part.answers, part.predictions)
        scores[name] = pseudo_values(rules.metric, terms, part, of_row)
    Blocks(of_row, scores).write(folder.baseline)


def _sample_value(rules: Rules) -> str | float:
    if rules.catalogue and isinstance(rules.metric, TopK):
        return " ".join(map(str, range(1, min(rules.metric.cutoff, rules.catalogue) + 1)))
    return "1" if rules.catalogue else (rules.lowest + rules.highest) / 2


def _values(honest: Floats | pl.Series) -> Values:
    if not isinstance(honest, pl.Series) or honest.dtype != pl.List:
        return np.asarray(honest, dtype=float)
    sizes = honest.list.len().fill_null(0).cast(pl.Int64).to_numpy()
    return ItemLists(honest.explode().drop_nulls().cast(pl.Int64).to_numpy(), sizes)
