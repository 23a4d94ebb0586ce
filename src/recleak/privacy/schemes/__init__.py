"""The masking schemes, by name."""

from typing import Any

from recleak.core.errors import InputError
from recleak.privacy.schemes.base import Scheme
from recleak.privacy.schemes.decoys import Decoys
from recleak.privacy.schemes.grouped import Grouped
from recleak.privacy.schemes.ldp import Ldp
from recleak.privacy.schemes.padded import Padded
from recleak.privacy.schemes.settings import MaskingSettings
from recleak.privacy.schemes.synthetic import Synthetic

__all__ = ["SCHEMES", "Decoys", "Grouped", "Ldp", "Padded", "Scheme", "Synthetic", "make_scheme"]

SCHEMES: dict[str, type[Scheme]] = {
    "grouped": Grouped,
    "decoys": Decoys,
    "ldp": Ldp,
    "padded": Padded,
    "synthetic": Synthetic,
}


def make_scheme(scheme: str | Scheme, **options: Any) -> Scheme:
    """A way to mask ratings, with the options that `PrivacySettings` lists for it.

    `scheme` is `synthetic`, `ldp`, `grouped`, `decoys` or `padded`.

    >>> print(make_scheme("grouped", beta=0.1))
    grouped (theta 0.65, groups 3, beta 0.1)
    """
    if isinstance(scheme, Scheme):
        if options:
            raise InputError("Settings go with a scheme's name, not with a scheme already made.")
        return scheme
    if scheme not in SCHEMES:
        raise InputError(f"There is no scheme named {scheme!r}. Choose from {', '.join(SCHEMES)}.")
    known = SCHEMES[scheme].model_fields
    if unknown := sorted(options.keys() - known.keys()):
        settings = (name for name in known if name in MaskingSettings.model_fields)
        raise InputError(
            f"The {scheme} scheme has no setting {unknown[0]}. It takes {', '.join(settings)}."
        )
    return SCHEMES[scheme](**options)
