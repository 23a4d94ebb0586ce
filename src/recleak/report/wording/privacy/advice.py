"""What to do about a privacy finding, under the scheme in use, and phrases that findings share."""

from recleak.core.intervals import Estimate
from recleak.core.measurement import Measurement, Unmeasured
from recleak.privacy.evaluation.reidentification import SAFE_GROUP
from recleak.privacy.evaluation.trial import MIN_USERS
from recleak.privacy.schemes import Ldp, Scheme

TOO_FEW_USERS = Unmeasured(
    "not-applicable",
    f"Attackers learn from other users, and this takes at least {MIN_USERS} of them.",
)
_DEFAULT = "`recleak mask DATA` with no `--scheme` picks the most useful release that passes."
_PLAIN = "New ids hide nobody, since a history is unique. Treat these rows as personal data."
_COARSEN = (
    f"Publish no attributes of users, or coarsen them until {SAFE_GROUP} or more people share each "
    "combination. A history tells some of them even so."
)


def doubt(measured: Measurement) -> list[str]:
    """Why a measurement is inconclusive, if it is."""
    if measured.verdict != "inconclusive":
        return []
    if measured.gain.high < measured.tolerance:
        return ["The strongest attack could not be run, so that proves little."]
    return [
        f"It is too close to tell: there may be a gain of up to "
        f"{measured.gain.high:.3f}, and the tolerance is {measured.tolerance:g}."
    ]


def advice(finding: str, scheme: Scheme | None) -> str:
    """`scheme` is None for a release that is not masked."""
    if scheme is None:
        return _COARSEN if finding == "attributes" else f"{_PLAIN} {_DEFAULT}"
    if finding in ("membership", "attributes") and not scheme.invents_users:
        return f"This lasts as long as a person's own row can be found. {_DEFAULT}"
    if scheme.invents_users:
        return f"Raise `--count-noise` or `--blur`, so that the model remembers less. {_DEFAULT}"
    if isinstance(scheme, Ldp):
        return (
            f"Lower `--epsilon` from {scheme.epsilon:g}. It protects one item at a time, and a "
            f"person has many, so she is hidden only where little else is left. {_DEFAULT}"
        )
    if finding == "how-they-rated":
        if scheme.noise.keep_probability == 1:
            return f"This masking inverts no value, so each real row shows its own. {_DEFAULT}"
        return (
            "Inverting a whole group of items at once hides little, since what others think of "
            "them shows whether it was done. Use many more `--groups`, with `--theta` near 0.5. "
            f"{_DEFAULT}"
        )
    return (
        "This masking keeps every real row, so more fakes, or better ones, only slow the search "
        f"down. {_DEFAULT}"
    )


def head_count(share: Estimate, people: int) -> str:
    """A share as a number of people, with its interval.

    >>> head_count(Estimate(value=0.1, low=0.08, high=0.125), 2000)
    '200 of the 2,000 people (between 160 and 250)'
    """
    low, value, high = (f"{people * each:,.0f}" for each in (share.low, share.value, share.high))
    return f"{value} of the {people:,} people (between {low} and {high})"
