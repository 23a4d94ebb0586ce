"""Find out what a recommender data release would give away, then write a safer one.

Start with `audit`. Each name loads when it is first used, so importing the package costs nothing.
"""

import sys
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

_HOMES = {
    "BudgetError": "harden.scorer",
    "Finding": "core.findings",
    "InputError": "core.errors",
    "OrderSettings": "order.settings",
    "PrivacySettings": "privacy.audit",
    "ProbeSettings": "probe.settings",
    "Ratings": "data.ratings",
    "RecleakError": "core.errors",
    "Report": "report.document",
    "SimulationSettings": "models.simulator",
    "audit": "audit",
    "audit_order": "order.audit",
    "audit_privacy": "privacy.audit",
    "audit_probe": "probe.audit",
    "board": "harden.ranking",
    "harden": "harden.build",
    "load": "data.loading",
    "load_split": "data.loading",
    "recover_labels": "probe.recover",
    "score": "harden.scorer",
    "simulate": "models.simulator",
    "summarize": "data.summary",
    "workers": "core.parallel",
}
__all__ = list(_HOMES)


class _Package(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'recleak' has no attribute {name!r}")
        return getattr(import_module(f"recleak.{_HOMES[name]}"), name)

    def __setattr__(self, name: str, value: object) -> None:
        # Importing the submodules `audit` and `harden` must not hide the functions of those names.
        if not (name in _HOMES and isinstance(value, ModuleType)):
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return list(_HOMES)


sys.modules[__name__].__class__ = _Package
