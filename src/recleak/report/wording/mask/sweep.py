"""The table, the chart and the advice of a sweep."""

from recleak.core.exhibits import Chart, Reference, Series, Table
from recleak.privacy.schemes import SCHEMES
from recleak.privacy.sweep import Comparison, Point


def advice(compared: Comparison, best: Point | None, max_loss: float) -> str:
    if best is None:
        least = min(compared.points, key=lambda point: point.loss)
        first = (
            f"No setting loses at most {max_loss:.0%} of the data's use. The mildest loss is "
            f"{least.loss:.0%}, with {least.label}."
        )
    else:
        first = (
            f"Best for a loss of at most {max_loss:.0%}: {_command(best)}. It loses {best.loss:.0%}"
        )
        if best.recall is not None:
            first += f", and the strongest attack still names {best.recall:.0%} of the real rows"
        if best.passes:
            return f"{first}. It passes the audit."
        first += ". It fails the audit, so it is written only with --accept-leak."
    passing = [point for point in compared.points if point.passes]
    if not passing:
        return f"{first} None of these settings passes."
    safe = max(passing, key=lambda point: point.utility.ndcg)
    return f"{first} The most useful that passes is {_command(safe)}, which loses {safe.loss:.0%}."


def table(compared: Comparison) -> Table:
    columns = "people found", "in the data?", "items named", "values read", "use lost"
    rows = (
        (
            point.label,
            _share(point.singled_out),
            "" if point.membership is None else f"{point.membership:.2f}",
            *map(_share, (point.recall, point.accuracy, point.loss)),
            "passes" if point.passes else "fails",
        )
        for point in compared.points
    )
    return Table(
        title="Each masking: what it gives away, and what it costs",
        columns=("masking", *columns, "audit"),
        rows=tuple(rows),
        note=f"Measured on {compared.users:,} users. “In the data?” is the AUC of telling who is, "
        "where 0.5 is chance. For “Use lost”, a recommender is trained on the release alone, and "
        f"serves other people. It scores {compared.unmasked.ndcg:.3f} NDCG@10 with no masking, "
        f"against {compared.popularity_ndcg:.3f} for the most popular items. Shown is the share of "
        "that lead which is lost, or of its skill in predicting values if that is larger. Past "
        "100%, the release is worse than no recommender at all. A masking passes if every gain "
        "is surely within its tolerance.",
    )


def chart(compared: Comparison) -> Chart:
    series = (
        Series(
            label=name,
            x=tuple(point.exposure for point in points),
            y=tuple(point.utility.ndcg for point in points),
        )
        for name in SCHEMES
        if (points := [point for point in compared.points if point.options["scheme"] == name])
    )
    return Chart(
        title="The best maskings are at the top left",
        kind="points",
        x_label="how much is given away",
        y_label="quality of recommendations (NDCG@10)",
        series=tuple(series),
        references=(
            Reference(label="no masking", value=compared.unmasked.ndcg),
            Reference(label="most popular items", value=compared.popularity_ndcg),
        ),
        note="Each point is one setting. At 0 the attacks do no better than with no release, and "
        "at 1 they learn everything.",
    )


def _command(point: Point) -> str:
    options = ((name, value) for name, value in point.options.items() if name != "implicit")
    flags = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in options)
    return f"`recleak mask DATA {flags}`"


def _share(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"
