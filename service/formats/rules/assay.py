"""A cohort's assay, as stated or as worked out from its values, and its non-detects."""

from dataclasses import replace

import numpy as np

from models.data.assay import IN_WORDS, NON_DETECT, Assay, infer_assay, require_possible
from models.errors import InputError, counted
from service.formats.draft import Draft


def with_assay(draft: Draft, usual: Assay | None = None) -> Draft:
    """The draft with its assay settled. Non-detects, which are read as +∞, become Ct 40.

    `usual` is taken where none is stated, in place of the one that the values suggest.
    """
    values, notices = draft.values, list(draft.notices)
    if np.fmax.reduce(values, None, initial=0) == np.inf:
        undetected = values == np.inf
        values = np.where(undetected, np.nan, values)
        if (draft.assay or usual or infer_assay(values)) != "ct":
            sample, feature = np.argwhere(undetected)[0]
            raise InputError(
                "value_out_of_range",
                f'The value of feature "{draft.features[feature]}" in sample '
                f'"{draft.samples[sample]}" is infinite, or a non-detect such as "Undetermined". '
                'If the values are Ct or ΔCt, set assay to "ct". Otherwise write a number or NA.',
            )
        notices.append(
            f"Took {counted(int(undetected.sum()), 'non-detect')} as below detection: "
            f"Ct {NON_DETECT:g}, the lowest expression."
        )
        values[undetected] = NON_DETECT
        draft = replace(draft, values=values, assay="ct")
    elif draft.assay:
        require_possible(values, draft.assay)
    else:
        draft = replace(draft, assay=usual or infer_assay(values))
        if draft.assay == "ct" and not usual:
            notices.append(
                f"The values look like {IN_WORDS['ct']}, where higher means less. If they are "
                'logs, set assay to "log".'
            )
    if draft.assay == "ct" and np.isnan(values).any():
        notices.append('If a missing Ct is a non-detect, write "Undetermined" for it instead.')
    return replace(draft, notices=tuple(notices))
