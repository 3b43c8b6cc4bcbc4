"""Gene sets from a GMT or GMX file, or from an ontology and its annotations."""

import re
import unicodedata
from itertools import islice

from models.data.genes.gene_sets import GeneSets
from models.data.genes.identity import GeneIds
from models.errors import InputError, counted, listed
from service.config import limits
from service.formats.draft import numbered, repeated
from service.formats.gene_sets.gmx import gmx_records
from service.formats.gene_sets.ontology import SIGNATURE, read_ontology
from service.formats.gene_sets.remarks import Line, without_remarks
from service.formats.rules.features import looks_like_date
from service.formats.tables.cells import MISSING, looks_numeric
from service.formats.tables.table import records
from service.formats.tables.text import Text
from service.formats.upload import Upload, open_text

__all__ = ["read_gmt", "read_ontology"]

_WEIGHT = re.compile(r",\s*-?\d+(\.\d+)?$")
_DESCRIPTION = re.compile(r"na$|https?://")
_HEADING = re.compile(r"(gene|member|symbol)s?[ _]?(\d*|symbols?)", re.IGNORECASE)


def read_gmt(file: Upload) -> GeneSets:
    """A line for each set: its name, a description, and its genes. Or a column, as in GMX."""
    text = open_text(file)
    if text.search(SIGNATURE):
        raise InputError(
            "unsupported_format",
            f'"{file.name}" is an OBO or GAF file. Send the pair as ontology and annotations.',
        )
    lines, empty, misplaced = _lines(text)
    lines, remarks = without_remarks(lines)
    found: dict[tuple[str, frozenset[str]], tuple[str, ...]] = {}
    for name, genes in lines:
        found.setdefault((name, frozenset(genes)), genes)
    genes_seen = dict.fromkeys(gene for genes in found.values() for gene in genes)
    measured = sum(looks_numeric(gene) and not gene.isdigit() for gene in genes_seen)
    if 2 * measured >= len(genes_seen) or misplaced >= len(found) > 1:
        raise InputError(
            "no_gene_sets",
            f'"{file.name}" holds no gene sets. A GMT file has a line for each: its name, a '
            "description (which may be empty) and its genes, separated by tabs.",
        )
    names, notices = [name for name, _ in found], list(text.notices)
    if empty:
        notices.append(f"Left out {counted(len(empty), 'line')} without genes: {listed(empty)}.")
    if remarks:
        notices.append(f"Left out {listed(remarks)} as remarks, not genes.")
    if twice := repeated(names):
        notices.append(
            f'Different sets share the names {listed(twice)}; the second is named "{twice[0]} (2)".'
        )
    if dates := list(filter(looks_like_date, genes_seen)):
        notices.append(
            f"The ids {listed(dates)} look like genes that a spreadsheet turned into dates."
        )
    notices += _unknown_members(list(genes_seen))
    return GeneSets(dict(zip(numbered(names), found.values(), strict=True)), tuple(notices))


def _lines(text: Text) -> tuple[list[Line], list[str], int]:
    """The sets, the names of those without genes, and how many have a description among the genes."""
    lines, empty, members, misplaced = [], [], 0, 0
    separator = _separator(text)
    for count, row in enumerate(gmx_records(text, separator) or records(text, separator)):
        limits.check(count, limits.GENE_SETS, "lines of gene sets", "Send fewer.")
        name, *cells = row[next(at for at, cell in enumerate(row) if cell) :]
        if name.startswith("#") or (
            cells[1:] and _HEADING.fullmatch(cells[1]) and _is_heading(name)
        ):
            continue
        unweighted = (_WEIGHT.sub("", cell) for cell in cells[1:])
        genes = tuple(dict.fromkeys(gene for gene in unweighted if gene.lower() not in MISSING))
        if genes and name == "na":
            detail = (
                f'In "{text.name}", the set with {listed(cells[:2])} has no name before its "na".'
            )
            raise InputError("no_gene_sets", detail)
        if genes:
            misplaced += not _DESCRIPTION.match(cells[0]) and any(
                map(_DESCRIPTION.match, cells[1:])
            )
            lines.append((" ".join(unicodedata.normalize("NFC", name).split()), genes))
        else:
            empty.append(name)
        members += len(genes)
        limits.check(len(lines) + len(empty), limits.GENE_SETS, "gene sets", "Send fewer.")
        limits.check(members, limits.GENE_SET_MEMBERS, "genes in all sets", "Send fewer sets.")
    return lines, empty, misplaced


def _unknown_members(members: list[str]) -> list[str]:
    """Among human genes, a notice of the members that are none, as a remark like "OK" would be."""
    ids = GeneIds(members, {})
    unknown = [member for member, genes in zip(members, ids.genes, strict=True) if not genes]
    if not (unknown and ids.are_human_genes):
        return []
    return [
        f"{len(unknown):,} of the {len(members):,} members matched no human gene: {listed(unknown)}. "
        "They count only for a cohort that has features with those ids."
    ]


def _is_heading(name: str) -> bool:
    return bool(
        re.fullmatch(r"((gene)?[ _]?set|pathway|term)?[ _]?(name|id)?", name, re.IGNORECASE)
    )


def _separator(text: Text) -> str:
    """Tabs, unless a spreadsheet has saved the file as CSV."""
    top = re.sub(r'"[^"]*"', "", "\n".join(islice(text.lines(), 50)))
    return "\t" if "\t" in top else max(";,|", key=top.count)
