"""New samples to a model, and its calls as a DataFrame."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from riskfold import fields, tables
from riskfold.display import Display
from riskfold.errors import Error
from riskfold.tables import Table

if TYPE_CHECKING:
    import pandas as pd

    from riskfold.connection import Connection

# The service's limit on a request's samples, and values that stay well within its limit in bytes.
MOST_SAMPLES, MOST_VALUES = 1_000, 25_000_000
NUMBERS = frozenset({"score", "held_out_score", "event_probability", "probability"})
UNUSED = {"censored": ("label", "probability"), "class": ("risk_group", "event_probability")}


class Scorer:
    """Sends samples to one model in the quickest form that holds them."""

    def __init__(self, http: "Connection", path: str, covariates: Sequence[str]) -> None:
        self._http, self._path, self._covariates = http, path, list(covariates)
        self._features: pd.Index[str] | None = None
        self._seen: tuple[pd.Index[str], list[str] | None] | None = None

    def stored(self, data: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
        return self._post({"data": data, **options})

    def table(
        self, table: Table, clinical: Table | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        """The answer, joined from several requests where one cannot hold the samples."""
        first, *others = (
            self._part(part, clinical, options) for part in _parts(tables.in_memory(table), options)
        )
        for answer in others:
            first["predictions"] += answer["predictions"]
            first["notices"] += answer["notices"]
        return first

    def _part(
        self, table: Table, clinical: Table | None, options: dict[str, Any]
    ) -> dict[str, Any]:
        is_plain = clinical is None and options.keys() <= {"calibration", "assay"}
        if is_plain and tables.is_frame(table) and (body := self._npy(table, options)):
            return self._post(content=body, headers={"Content-Type": "application/x-npy"})
        with tables.form(table, clinical, options) as form:
            # A prediction takes no probe map, which AnnData's `var` may have given.
            form["files"] = [file for file in form["files"] if file[0] != "platform"]
            return self._post(**form)

    def _post(self, body: object = None, **request: Any) -> dict[str, Any]:
        path = f"{self._path}/predictions"
        return dict(self._http.send("POST", path, body, keyed=True, **request).json())

    def _npy(self, frame: "pd.DataFrame", options: dict[str, Any]) -> bytes | None:
        """None for a table that needs the service's rules for files: words, repeats or no ids."""
        import numpy as np

        from riskfold.connection import as_json

        index = frame.index
        samples: list[dict[str, Any]] = [{"id": str(name)} for name in index.tolist()]
        if not (frame.columns.is_unique and samples) or index.nlevels + frame.columns.nlevels > 2:
            return None
        if self._covariates:
            if not all(name in frame.columns for name in self._covariates):
                return None
            cells = frame[self._covariates].astype(object)
            known = cells.where(cells.notna(), None).to_dict("records")
            samples = [s | {"covariates": row} for s, row in zip(samples, known, strict=True)]
            frame = frame.drop(columns=self._covariates)
        values = frame.to_numpy()
        if values.dtype.kind not in "fiu" or not values.size:
            return None
        names = self._names(frame)
        if names and index.name is None and index.dtype.kind in "iu":
            return None
        body = io.BytesIO()
        np.lib.format.write_array(body, values)
        body.write(as_json(fields.given(samples=samples, features=names, **options)))
        return body.getvalue()

    def _names(self, frame: "pd.DataFrame") -> list[str] | None:
        """None if they are the model's own features in its order, which need not be sent."""
        import pandas as pd

        columns = frame.columns
        if self._seen is None or not columns.equals(self._seen[0]):
            if self._features is None:
                self._features = pd.Index(self._http.get(f"{self._path}/features")["features"])
            is_own = columns.equals(self._features)
            if frame.index.isin(self._features).sum() > max(columns.isin(self._features).sum(), 1):
                raise Error("invalid_request", f"The rows are the model's genes. {tables.BY_ROW}")
            self._seen = columns, None if is_own else [str(name) for name in columns.tolist()]
        return self._seen[1]


def _parts(table: Table, options: dict[str, Any]) -> Iterator[Table]:
    """Of even sizes, since a request's samples are also checked as a whole."""
    is_frame = tables.is_frame(table)
    is_anndata = not is_frame and hasattr(table, "obs_names")
    by_sample = options.get("orientation") != "features_in_rows"
    if not (by_sample and (is_anndata or is_frame)):
        yield table
        return
    height, width = table.shape
    count = -(-height // max(min(MOST_SAMPLES, MOST_VALUES // max(width, 1)), 1))
    if count <= 1:
        yield table
        return
    rows = table if is_anndata else table.iloc
    yield from (rows[height * k // count : height * (k + 1) // count] for k in range(count))


def warn_of(answer: dict[str, Any], display: Display) -> None:
    made = answer["predictions"]
    if refused := [each for each in made if each["status"] == "refused"]:
        first = refused[0]
        display.warn(
            f'Refused: {len(refused):,} of {len(made):,}. For "{first["sample"]}": '
            + " ".join(first["reasons"])
        )
    warned = {f["code"]: f for each in made for f in each["findings"] if f["level"] == "warning"}
    for finding in warned.values():
        display.warn(finding["text"])


def as_frame(answer: dict[str, Any]) -> "pd.DataFrame":
    """A row for each sample, and a column for each field of a prediction."""
    import numpy as np
    import pandas as pd

    made = answer["predictions"]
    hidden = ("id", "sample", *UNUSED[answer["cohort"]["outcome_type"]])
    columns = {}
    for name in [*(name for name in made[0] if name not in hidden), "id"]:
        cells = [each[name] for each in made]
        is_flat = type(cells[0]) in (bool, int, float) and None not in cells
        if name in NUMBERS or is_flat:
            columns[name] = np.array(cells, float if name in NUMBERS else None)
        else:
            columns[name] = np.fromiter(cells, object, len(cells))
    index = pd.Index([each["sample"] for each in made], dtype=object, name="sample")
    return pd.DataFrame(columns, index, copy=False)
