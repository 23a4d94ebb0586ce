"""The largest gains that are no leak, unless the owner states her own."""


def share_tolerance(given: float | None) -> float:
    return 0.02 if given is None else given


def auc_tolerance(given: float | None) -> float:
    """Wider, since on a thousand people an AUC is known only to within 0.025."""
    return 0.05 if given is None else given
