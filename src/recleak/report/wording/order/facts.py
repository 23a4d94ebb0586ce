"""What the order audit assumed, and the plain facts about the split."""

from recleak.core.exhibits import Table
from recleak.order.results import OrderResult
from recleak.report.text import listed
from recleak.report.wording.names import phrases
from recleak.tasks.rating import LEAST_SHARED

_KINDS = {
    "pair_in_training": "whose user and item also stand together in training",
    "later_training": "with a later training row",
    "later_training_of_user": "with a later training row of the same user",
    "later_training_of_item": "with a later training row of the same item",
    "tied_with_training": "at the same instant as a training row of the same user",
    "cold_user": "of users who have no training row",
    "cold_item": "of items that have no training row",
}


def overlap_table(result: OrderResult) -> Table:
    rows = len(result.problem.whole.test)
    return Table(
        title="How the test rows stand to the training rows",
        columns=("Test rows", "Number", "Share"),
        rows=tuple(
            (_KINDS[kind], round(share * rows), f"{share:.1%}")
            for kind, share in result.facts.shares.items()
        ),
    )


def unchecked(result: OrderResult) -> tuple[str, ...]:
    is_sample = result.problem.split is not result.problem.whole
    gaps = [listed(phrases(result.skipped))] * bool(result.skipped)
    return (*gaps, *["the rows outside a random sample of the users"] * is_sample)


def notes(result: OrderResult) -> tuple[str, ...]:
    split, sample, shares = result.problem.whole, result.problem.split, result.facts.shares
    lines = [_assumed_release(result)]
    if sample is not split:
        lines.append(
            f"The attacks ran on all rows of users drawn at random: {len(sample.train):,} training "
            f"and {len(sample.test):,} test rows. The intervals are those of that sample."
        )
    if shares["pair_in_training"] and split.task == "rating":
        lines.append(
            "Some test rows have the user and item of a training row. Where that looks like a "
            "copy, the honest model does not see the original, and the attack on ids looks it up. "
            "Other repeats count as the user's history, which is fair to use."
        )
    lines += [
        f"Hardly any test {kind} stands in training. Unless they are meant to be new, check "
        f"that both parts write {kind} ids alike."
        for kind in ("user", "item")
        if 1 - shares[f"cold_{kind}"] < LEAST_SHARED
    ]
    return tuple(lines)


def _assumed_release(result: OrderResult) -> str:
    train, test = (
        f"sorted by {', then '.join(keys).replace('rating', 'the answer')}"
        if keys
        else "not sorted by any column"
        for keys in (result.facts.train_sorting, result.facts.test_sorting)
    )
    if result.problem.whole.kind == "given":
        return (
            "Both files are taken to be published as they stand, without the test answers. The "
            f"training file is {train}; the test file is {test}."
        )
    return (
        "The release is taken to be this one file, in its own order, with the test answers left "
        f"blank. It is {train}. To audit two files, add `--test`."
    )
