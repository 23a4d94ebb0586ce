"""The three questions about people: can they be found, were they there, and what are they like?"""

from dataclasses import dataclass

import polars as pl

from recleak.core import progress
from recleak.privacy.evaluation.attributes import AttributeInference, attribute_inference
from recleak.privacy.evaluation.cohorts import INVENTED_FOLDS, Cohort
from recleak.privacy.evaluation.membership import MembershipInference, membership
from recleak.privacy.evaluation.reidentification import Reidentification, reidentification
from recleak.privacy.evaluation.tolerances import auc_tolerance, share_tolerance


@dataclass(frozen=True)
class PersonRisks:
    reidentification: Reidentification
    membership: MembershipInference
    attributes: AttributeInference | None
    """None where the data has no attribute that could be scored."""
    people: int
    """Those whose rows were searched, or from whom the release was drawn."""
    targets: int
    has_own_rows: bool
    has_attributes: bool
    publishes_attributes: bool


def person_risks(
    cohorts: list[Cohort],
    attributes: pl.DataFrame | None,
    tolerance: float | None,
    *,
    published: pl.DataFrame | None = None,
) -> PersonRisks:
    """`attributes` has a row for each person. `published` is the release's table of users."""
    on_aucs, is_published = auc_tolerance(tolerance), published is not None
    with progress.task("Looking for people"):
        # Only the faint trace that a model keeps needs further rounds.
        cohorts, further = cohorts[:INVENTED_FOLDS], cohorts[INVENTED_FOLDS:]
        found = reidentification(cohorts, share_tolerance(tolerance), published)
        if cohorts[0].has_own_rows:
            cohorts = cohorts[0].held_out()
        told = None
        if attributes is not None:
            told = attribute_inference(
                cohorts, found.detail, attributes, on_aucs, is_published=is_published
            )
        return PersonRisks(
            found,
            membership(cohorts, found.detail, on_aucs, further),
            told,
            people=cohorts[0].population,
            targets=sum(len(cohort.targets) for cohort in cohorts),
            has_own_rows=cohorts[0].has_own_rows,
            has_attributes=attributes is not None,
            publishes_attributes=is_published,
        )
