"""Recognising, in a validation, the patients of a cohort that the model was validated on before."""

from contextlib import suppress

from models.analyses.repository import Repository, whole_cohort
from models.data.cohort import Cohort
from models.data.same_patient.overlap import shared_patients
from models.errors import InputError

# Cohorts that share more of the smaller one are no two confirmations. Chance matches are far fewer.
MOST_SHARED = 0.2


def validated_before(repository: Repository, model: str, cohort: str, own: Cohort) -> str | None:
    """The first validated cohort that has the patients `own`, of `cohort`, in other data.

    The same data need no search, since the model's record knows them by their hash.
    """
    for earlier in repository.validated_cohorts(model):
        # It may be deleted meanwhile.
        with suppress(InputError):
            if repository.cohort_hash(earlier) == repository.cohort_hash(cohort):
                continue
            other = whole_cohort(repository, earlier)
            shared = set(shared_patients(other, own).pairs[:, 1])
            if len(shared) > MOST_SHARED * min(len(other.values), len(own.values)):
                return earlier
    return None
