"""The usual names of columns, in any case and spelling."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

# For each role, patterns from the most telling to the least. They match a name's plain form.
_USER = "user|reviewer|customer|cust|member|visitor|viewer|rater|reader|listener|profile|person"
_ITEM = "item|movie|film|product|book|song|track|business|anime|game|video|article|recipe|joke"
_RATED = "(user|item|movie|book|product|review|overall|star|my)?"
_PATTERNS = {
    "user": (
        f"({_USER})s?(id|idx|index|key|no|number)|uid",
        f"({_USER})s?",
        "(client|account|author|player|student)(id)?|username|u",
    ),
    "item": (
        "parentasin",
        f"({_ITEM})s?(id|idx|index|key|no|number|code)|iid|asin|isbn(10|13)?",
        f"({_ITEM})s?|sku",
        "(artist|app|beer|content|hotel|news|place|restaurant|show|venue|wine)(id)?|aid|adid|mid|pid|i",
    ),
    "rating": (
        f"{_RATED}(rating|stars)s?|overall|ratingvalue",
        f"{_RATED}(score|star|rate|grade)|labels?|target",
        "(is|has)?(click|clicked|like|liked|recommended)|feedback|preference|vote|r|outcome|relevance|y",
    ),
    "time": (
        "(unix|rating|review|event)?timestamp(s|ms|us|ns|utc)?|unix(review)?time|ts|tstamp|epoch",
        "(rating|review|event|click|impression)?(date)?time(s|ms|us|ns|utc|fixed)?|(rated|reviewed)(at|on)",
        "(rating|review|event)?date|daterated|created(at|on)?|when|t",
    ),
    "row": (
        "(row|rating|review|interaction|event|record)?id|row(number|no)?",
        "index|idx|unnamed0|indexlevel0|impressionid|",
    ),
    "prediction": (
        "predict(ion|ed)s?|pred|prob(ability)?|plike",
        "rating|score|label|target|liked?|value",
    ),
    "count": (
        "(num|n)?(votes?|ratings)(count)?|counts?|popularity|views|plays|sales",
        "(play|listen|view|click)count|weight|hours|playtime|quantity",
    ),
    "session": ("(user)?session(id|idx|key)?|sid",),
    "query": (
        "(impression|list|slate|query|request|display|search|srch)(id|idx|index|key)|qid",
        "impression|slate|query",
    ),
    "step": ("step|timeframe|seq(uence)?(no|number|index)",),
    "usage": ("usage",),
    "sequence": (
        "prefix(es)?|itemidlist|(prev|previous|past)items|input(ids|items|seq)",
        f"({_ITEM})(s|ids|list|idslist|seq|sequence|idfixed)|seq(uence)?s?|events|clicks",
        "(click|item|user)?hist(ory)?",
    ),
    "target": ("(target|next|positive|pos)(item)?(id)?s?|answers?|groundtruth",),
    "negatives": ("neg(ative)?(item)?(id)?s?|negativesamples",),
    "candidates": (
        "impressions|(articleids)?inview|candidates?(items|ids|list)?|slate|(items)?shown(items)?",
    ),
    "chosen": (
        "(articleids|items)?(clicked|chosen)(items?|ids?)?|labels?|clicks?|positives?|targets?",
    ),
}
_COMMON_ROLES = ("user", "item", "rating", "time", "row", "prediction", "session", "sequence")
_ANY_NAME = re.compile(
    "|".join(chain(*map(_PATTERNS.__getitem__, _COMMON_ROLES), _PATTERNS["count"][:1]))
)
_RECBOLE_TYPE = re.compile(r":((?:token|float)(?:_seq)?)$")


def bare(name: str) -> str:
    """The name without RecBole's `:type`."""
    return _RECBOLE_TYPE.sub("", name)


def declared_type(name: str) -> str | None:
    """The type in a RecBole header, such as `token_seq`."""
    found = _RECBOLE_TYPE.search(name)
    return found[1] if found else None


@lru_cache(maxsize=1 << 16)
def plain(name: str) -> str:
    """Lower-case letters and digits only, without a unit in brackets.

    >>> plain("User-ID"), plain("user_id:token"), plain("Rating (1-5)")
    ('userid', 'userid', 'rating')
    """
    return re.sub(r"\(.*\)$|[\W_]", "", bare(name).casefold())


def best_named(role: str, names: Sequence[str]) -> list[int]:
    """The places of the names that suit a role best. More than one is a tie."""
    for pattern in map(re.compile, _PATTERNS[role]):
        if places := [place for place, name in enumerate(names) if pattern.fullmatch(plain(name))]:
            return places
    return []


def is_code(name: str) -> bool:
    """Whether a name, such as `group_id` or `shopId`, says that its numbers measure nothing."""
    return bool(re.fullmatch(r"occupation|gender|category|.*(\b|_)(id|code)|.*[a-z]I[dD]", name))


def mentions(role: str, file_name: str) -> bool:
    """Whether a file's name, such as `user_profiles.csv`, speaks of users or of items."""
    return bool(re.search(_USER if role == "user" else _ITEM, file_name, re.IGNORECASE))


def count_known(cells: Sequence[str]) -> int:
    """How many of these cells are usual names. Single letters could as well be ids."""
    words = (plain(cell) for cell in cells if len(cell) < 40 and not cell.isdecimal())
    return sum(len(word) > 1 and bool(_ANY_NAME.fullmatch(word)) for word in words)
