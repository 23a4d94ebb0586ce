"""The masking schemes, by name."""

from recleak.core.errors import InputError
from recleak.privacy.schemes.base import Scheme
from recleak.privacy.schemes.grouped import Grouped

SCHEMES: dict[str, type[Scheme]] = {
    "grouped": Grouped,
}


def make_scheme(name: str, **options: object) -> Scheme:
    """The scheme of that name.

    >>> print(make_scheme("grouped", beta=0.1))
    grouped (theta 0.65, groups 3, beta 0.1)
    """
    if name not in SCHEMES:
        raise InputError(f"There is no scheme named {name!r}. Choose from {', '.join(SCHEMES)}.")
    for option in options.keys() - SCHEMES[name].model_fields.keys():
        known = ", ".join(SCHEMES[name].model_fields)
        raise InputError(f"The {name} scheme has no setting {option}. It takes {known}.")
    return SCHEMES[name](**options)
