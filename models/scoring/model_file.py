"""Writing and reading a model, and the other stored types, in the form of `stored_schema`."""

from collections.abc import Callable
from functools import cache
from itertools import chain
from typing import Any, TypeVar

from pydantic import TypeAdapter
from pydantic_core import SchemaSerializer, SchemaValidator, from_json, to_json

from models.arrays import Floats, row_bytes
from models.data.cohort import Annotation
from models.data.genes.gene_sets import GeneSets
from models.errors import InputError
from models.hashing import content_hash, streamed_hash
from models.packing import Arrays, read_archive, write_archive
from models.scoring.stored_schema import FIELDS, FORMAT_VERSION, FROM_FORMAT_1

T = TypeVar("T")
# What a hash covers is fixed, so that equal uploads have one hash in every format.
HASHED_OF_COHORT = ("features", "samples", "clinical", "symbols", "patients", "normal_tissue")
HASHED_OF_GENE_SETS = ("sets", "notices")
# Affects only speed: some rows of the widest usual matrix, which still fit in the processor's cache.
BYTES_HASHED_AT_ONCE = 4 * 2**20


def encode(value: object) -> bytes:
    """A stored type as an archive of the current format. Equal values give equal bytes."""
    arrays: Arrays = []
    document = {"format_version": FORMAT_VERSION} | _document(value, arrays)
    return write_archive(to_json(document), arrays)


def decode(archive: bytes, kind: type[T]) -> T:
    """The value in an archive of this format or an earlier one."""
    text, arrays = read_archive(archive)
    document = from_json(text)
    # In format 1 only a model states its version.
    version = document.pop("format_version", 1)
    require_known_format(version)
    if version == 1 and kind in FROM_FORMAT_1:
        FROM_FORMAT_1[kind](document)
    validator, _ = _codec(kind)
    value: T = validator.validate_json(to_json(document), context=arrays)
    return value


def require_known_format(version: int) -> None:
    """Refuse what a later Riskfold wrote."""
    if version > FORMAT_VERSION:
        raise InputError(
            "model_file_newer",
            f"The file is of format {version}, and this installation reads up to {FORMAT_VERSION}. "
            "Upgrade Riskfold here.",
        )


def cohort_hash(annotation: Annotation, expression: Floats) -> str:
    """The content hash of a cohort, whose `expression` is samples × features as uploaded."""
    matrix = row_bytes(expression, "<f8", BYTES_HASHED_AT_ONCE)
    return streamed_hash(chain([_hashed_part(annotation, HASHED_OF_COHORT)], matrix))


def gene_sets_hash(sets: GeneSets) -> str:
    """The content hash of a collection of gene sets."""
    return content_hash(_hashed_part(sets, HASHED_OF_GENE_SETS))


def _hashed_part(value: object, keys: tuple[str, ...]) -> bytes:
    document = _document(value, [])
    return write_archive(to_json({key: document[key] for key in keys}), [])


def _document(value: object, arrays: Arrays) -> dict[str, Any]:
    _, serializer = _codec(type(value))
    return dict(serializer.to_python(value, mode="json", by_alias=True, context=arrays))


def _build_codec(kind: type) -> tuple[SchemaValidator, SchemaSerializer]:
    schema = _with_stored_keys(TypeAdapter(kind).core_schema)
    return SchemaValidator(schema), SchemaSerializer(schema)


_codec: Callable[[Any], tuple[SchemaValidator, SchemaSerializer]] = cache(_build_codec)


def _with_stored_keys(node: Any) -> Any:
    """A copy of a pydantic core schema, in which each dataclass field has its stored key as alias."""
    if isinstance(node, list):
        return [_with_stored_keys(each) for each in node]
    if not isinstance(node, dict):
        return node
    node = {name: _with_stored_keys(each) for name, each in node.items()}
    if node.get("type") == "dataclass":
        keys = {attribute: key for key, attribute in FIELDS.get(node["cls"], {}).items()}
        for field in node["schema"]["fields"]:
            key = keys.get(field["name"], field["name"])
            field["validation_alias"] = field["serialization_alias"] = key
    return node
