"""A prediction request as JSON or as a NumPy file. The values go straight into arrays."""

import io
import json
import math
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, islice
from tokenize import TokenError
from types import GenericAlias
from typing import Any

import msgspec
import numpy as np
from msgspec import Raw
from pydantic import BaseModel, TypeAdapter, ValidationError

from models.arrays import Floats
from models.errors import InputError, listed
from models.scoring.sample_scorer import rows_per_block
from service.config import limits
from service.formats.tables.cells import NON_DETECTS
from service.prediction.json_arrays import cut_out
from service.prediction.submission import Rows, Submission, check_size, from_cohort
from service.schemas.json_limits import Bytes, check_json, count
from service.schemas.predictions import NewSample, PredictionRequest, Values
from service.schemas.roles import Caller
from service.schemas.validation import validated
from service.store.database import Database

LONGEST_NPY_HEADER = 4096
_VALUES: TypeAdapter[list[float | None]] = TypeAdapter(Values)


def _outline(model: type[BaseModel], **parsed: Any) -> Any:
    """A type with the model's fields, which are left as JSON text unless they are named here."""
    fields = [(name, parsed.get(name, Raw), msgspec.UNSET) for name in model.model_fields]
    return msgspec.defstruct(model.__name__, fields, forbid_unknown_fields=True)


# Values become Python objects one sample at a time, so a large batch never holds them all.
_OUTLINE = msgspec.json.Decoder(
    _outline(PredictionRequest, samples=GenericAlias(list, _outline(NewSample)) | None)
)
Expression = Raw | Floats


def from_json(db: Database, body: Bytes, caller: Caller) -> Submission:
    request, expressions = _read(body)
    if request.data:
        caller.require("analyst", "Scoring a stored cohort")
        stored = from_cohort(db, request.data, request.calibration)
        return replace(stored, assay=request.assay or stored.assay)
    return _submission(request, _rows(expressions, request.features))


def from_npy(body: Bytes) -> Submission:
    """Samples × features, followed or not by a JSON request whose samples have no `expression`."""
    values, rest = _matrix(body)
    check_size(len(values))
    numbered = [{"id": str(k + 1)} for k in range(len(values))]
    request, _ = _read(rest or b"{}", numbered)
    if (named := len(request.samples or ())) != len(values):
        detail = f"The array has {len(values):,} rows, but the JSON after it has {named:,} samples."
        raise InputError("length_mismatch", detail)
    return _submission(request, iter([Rows(request.features, values)]))


def _submission(request: PredictionRequest, rows: Iterator[Rows]) -> Submission:
    _refuse_repeats(request.features or (), "`features`")
    samples = request.samples or []
    covariates = [sample.covariates or {} for sample in samples]
    return Submission(
        [sample.id for sample in samples],
        covariates,
        rows,
        request.calibration,
        assay=request.assay,
    )


def _read(
    body: Bytes, default_samples: list[dict[str, str]] | None = None
) -> tuple[PredictionRequest, list[Expression]]:
    """The request with each sample's values left empty, and those values, not yet converted."""
    advice = "Send several requests, or a .npy body."
    # A value takes two bytes at least, so a short text needs no counting.
    size = (
        check_json(body, limits.BATCH_VALUES, advice)
        if len(body) > 2 * min(limits.BATCH_OTHER_VALUES, limits.FEATURES)
        else 0
    )
    outline, expressions = _outlined(body[len(BOM_UTF8) :] if body[:3] == BOM_UTF8 else body)
    samples = outline.samples or []
    check_size(len(samples))
    for each in expressions if size else ():
        length = count(memoryview(each), b",")[0] + 1 if isinstance(each, Raw) else each.size
        limits.check(length, limits.FEATURES, "values a sample", "Send the model's features.")
        size -= max(length - 1, 0)
    limits.check(size, limits.BATCH_OTHER_VALUES, "values apart from `expression`", "Send fewer.")
    fields = _plain(outline)
    if samples:
        fields["samples"] = [_plain(sample, "expression") for sample in samples]
    if default_samples:
        if any(sample.get("expression") is not None for sample in fields.get("samples") or ()):
            raise InputError("invalid_request", "After an array, samples have no `expression`.")
        named = fields.setdefault("samples", default_samples)
        for sample in named if isinstance(named, list) else ():
            if isinstance(sample, dict):
                sample["expression"] = []
    return validated(PredictionRequest.model_validate, fields), expressions


def _outlined(text: Bytes) -> tuple[Any, list[Expression]]:
    """The request's outline, and the `expression` of each sample that has an array or an object."""
    if cut := cut_out(text):
        rest, arrays = cut
        with suppress(InputError):
            outline = _parsed(_OUTLINE.decode, rest)
            marks = [sample.expression for sample in outline.samples or ()]
            if marks == [Raw(b"[%d]" % k) for k in range(len(arrays))]:
                return outline, [*arrays]
    outline = _parsed(_OUTLINE.decode, text)
    given = (sample.expression for sample in outline.samples or ())
    return outline, list(filter(_is_container, given))


def _parsed(parse: Callable[[Any], Any], text: Bytes | Raw) -> Any:
    try:
        return parse(text)
    except msgspec.ValidationError as error:
        detail = f"The body is not a prediction request: {str(error)[:160]}."
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        detail = f"The body is not valid JSON ({str(error)[:80]}). Send null for NaN."
    raise InputError("invalid_request", detail)


def _is_container(value: Any) -> bool:
    return isinstance(value, Raw) and memoryview(value)[0] in b"[{"


def _plain(outline: Any, emptied: str | None = None) -> dict[str, Any]:
    """The fields that were given, as Python objects, but for one whose values are not touched."""
    fields: dict[str, Any] = {}
    for name, value in msgspec.structs.asdict(outline).items():
        if name == emptied and _is_container(value):
            fields[name] = []
        elif value is not msgspec.UNSET:
            fields[name] = _parsed(msgspec.json.decode, value) if isinstance(value, Raw) else value
    return fields


def _rows(expressions: list[Expression], features: Sequence[str] | None) -> Iterator[Rows]:
    """Neighbours in one order are stacked, which halves the cost of scoring them."""
    singles = (_values(each, number, features) for number, each in enumerate(expressions))
    for (names, size), alike in groupby(singles, lambda single: (single[0], single[1].size)):
        while block := [values for _, values in islice(alike, rows_per_block(size))]:
            yield Rows(names, np.array(block) if block[1:] else block[0][None])


def _values(
    expression: Expression, number: int, features: Sequence[str] | None
) -> tuple[Sequence[str] | None, Floats]:
    place = ("samples", number, "expression")
    if not isinstance(expression, Raw):
        return features, expression
    given = _parsed(msgspec.json.decode, expression)
    if isinstance(given, list):
        return features, _checked(given, place)
    values = _checked(list(given.values()), place)
    # More colons than names: one is repeated, unless a name holds a colon.
    if count(memoryview(expression), b":")[0] > len(given):
        pairs = _parsed(lambda text: json.loads(bytes(text), object_pairs_hook=list), expression)
        _refuse_repeats([name for name, _ in pairs], f"Sample {number + 1}")
    return list(given), values


def _checked(values: list[Any], place: tuple[str | int, ...]) -> Floats:
    with suppress(ValidationError):
        return np.array(_VALUES.validate_python(values), float)
    values = [
        np.inf if isinstance(value, str) and value.strip().lower() in NON_DETECTS else value
        for value in values
    ]
    return np.array(validated(_VALUES.validate_python, values, place), float)


def _refuse_repeats(names: Sequence[str], where: str) -> None:
    if len(set(names)) < len(names):
        repeated = [name for name, times in Counter(names).items() if times > 1]
        detail = f"{where} names {listed(repeated)} more than once. Send one value for each."
        raise InputError("duplicate_features", detail)


def _matrix(body: Bytes) -> tuple[Floats, Bytes]:
    wanted = "The body must be a .npy file of floats, with samples in rows and features in columns."
    header = io.BytesIO(body[:LONGEST_NPY_HEADER])
    try:
        first = np.lib.format.read_magic(header) == (1, 0)
        read = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = read(header)
        if dtype.kind not in "fiu" or len(shape) not in (1, 2) or min(shape) < 1:
            raise ValueError
        cells = np.frombuffer(body, dtype, math.prod(shape), header.tell())
    except (ValueError, SyntaxError, TypeError, OverflowError, TokenError):
        raise InputError("invalid_request", f"{wanted} This is not one, or is cut short.") from None
    values = np.atleast_2d(cells.reshape(shape, order="F" if fortran else "C"))
    return values, body[header.tell() + cells.nbytes :]
