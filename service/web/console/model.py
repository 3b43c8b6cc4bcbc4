"""A model's page."""

from fastapi import APIRouter, Response

from models.data.assay import IN_WORDS
from service.api.access import Asker, allow
from service.api.context import Db, Search
from service.api.models import read_model
from service.store import batches, calibrations, cohorts
from service.web.console.listing import MOST_CHOICES, After
from service.web.pages import page

BATCHES = 10
router = APIRouter(include_in_schema=False)


@router.get("/console/models/{model}")
@allow("predict")
def model_page(
    db: Db, caller: Asker, model: str, after: After = None, q: Search = None, calibration: str = ""
) -> Response:
    """`calibration` is chosen at first for scoring."""
    shown, search = read_model(db, model), (q or "").strip()
    recent, older = batches.page(db, caller, model, BATCHES, after, search)
    return page(
        "console/model.html",
        asker=caller,
        model=shown,
        batches=recent,
        older=older,
        search=search,
        assays=IN_WORDS,
        calibration=calibration,
        calibrations=calibrations.page(db, model, MOST_CHOICES, None).items,
        cohorts=cohorts.page(db, MOST_CHOICES, None).items if caller.may("analyst") else [],
    )
