"""The words that a report explains to a reader who has not seen the manual."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

GAIN = "How much better an attacker scores than the baseline, who lacks what the finding is about."
_VERDICTS = {
    "Leak": "The gain is surely above zero, and is measured to be past the tolerance.",
    "Inconclusive": "The data cannot tell, or the attack could not be run. Treat it as open.",
    "None found": "These attacks surely stay below the tolerance. A better one may not.",
    "What-if": "Nobody described the leaderboard, or how the data will be published, so the "
    "finding assumes common settings. Where these leak, it reads “Would leak”.",
    "Gain": GAIN,
    "95% interval": "The range in which the true gain lies, with 95% confidence.",
    "Tolerance": "The largest gain that the owner of the data accepts.",
    "Honest model": "A good model that uses only what a recommender in service could know.",
}
METRICS = {
    "AUC": "The chance that a true case is scored above a false one. Guessing gives 0.5, and "
    "knowing the answers gives 1.",
    "List AUC": "The AUC within each list of candidates, averaged over the lists.",
    "Error": "The share of answers that are predicted wrongly. Lower is better.",
    "Log loss": "The mean penalty for predicted chances. Lower is better.",
    "RMSE": "The typical size of a prediction's error. Lower is better.",
    "NDCG@": "How high the right items stand among the first K predicted, from 0 to 1.",
    "MRR@": "One over the rank of the first right item among the first K, on average.",
    "MAP@": "The share of right items down to each right one among the first K, on average.",
    "Hit@": "How often a right item is among the first K predicted.",
    "Recall@": "The share of the right items that are among the first K predicted.",
}
MASKINGS = {
    "grouped": "adds fakes at random, and inverts a user's values a group of items at a time",
    "decoys": "adds fakes that resemble the user's own items, and inverts values in groups",
    "padded": "adds fakes, and may add noise to each value",
    "ldp": "adds, drops and inverts single rows at random",
    "synthetic": "publishes invented users, drawn from a model of the real ones",
}
_OTHERS = {
    "Private rows": "The test rows that decide the final ranking. The leaderboard shows scores on "
    "the others, the public rows.",
    "Usage": "The column of the solution file that marks each test row as Public or Private.",
    "Ladder": "A leaderboard that shows a team a new score only if it beats the team's best by "
    "some margin, so that small changes tell nothing.",
    "Thresholdout": "A leaderboard that shows exact scores until a team does better on the public "
    "rows than its private rows bear out.",
    "Negatives": "The wrong items among which a list hides the right ones.",
    "Held out": "Kept out of the release for the test, to show what an attack finds by chance.",
    "Masking": "Changing the data at random before it is published, to hide the people in it.",
    "Fakes": "Rows that a masking adds, for items that the user does not really have.",
    "Epsilon": "A proven limit on what a masking reveals about one user and item. At 0 it reveals "
    "nothing, and each 0.7 more doubles how far it can move an attacker's odds.",
    "Theta": "The chance that a masking leaves a group of a user's values as they are. Otherwise "
    "it inverts them.",
    "Beta": "The share of the items that a user does not have for which a masking adds a fake.",
    "Blur": "How coarse the model is from which users are invented. More hides more.",
    **{name.capitalize(): f"The masking that {method}." for name, method in MASKINGS.items()},
}
_SETTINGS = {
    "mechanism": "kind of leaderboard",
    "queries": "submissions",
    "eta": "margin",
    "threshold": "margin",
    "checks": "looks at the private rows",
    "public_share": "share of test rows that are public",
    "training_data": "attacker has the training data",
    "trials": "simulated contests",
    "scheme": "masking",
}


def terms(page: str) -> dict[str, str]:
    """The meaning of each term that a page of HTML uses."""
    return _VERDICTS | used_in(re.sub("<[^>]*>", " ", page), METRICS | _OTHERS)


def used_in(text: str, meanings: Mapping[str, str]) -> dict[str, str]:
    """Those of `meanings` whose term stands in `text`.

    >>> list(used_in("a Beta of 0.1, by NDCG@10, in an auction", METRICS | _OTHERS))
    ['NDCG@K', 'Beta']
    """
    return {
        term + "K" * term.endswith("@"): meaning
        for term, meaning in meanings.items()
        if re.search(rf"\b{term}\b", text, re.IGNORECASE)
    }


def settings_text(settings: Mapping[str, JsonValue]) -> str:
    """A finding's settings under plain names.

    >>> settings_text({"queries": 300, "training_data": True, "beta": None, "beta_max": 0.1})
    'submissions: 300; attacker has the training data: yes; beta max: 0.1'
    """
    return "; ".join(
        f"{_SETTINGS.get(name, name.replace('_', ' '))}: {_value_text(value)}"
        for name, value in settings.items()
        if value not in (None, "auto")
    )


def _value_text(value: JsonValue) -> str:
    return ("no", "yes")[value] if isinstance(value, bool) else str(value)
