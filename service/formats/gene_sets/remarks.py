"""Remarks that were typed beside gene sets, in a further column of a GMT or GMX file."""

import re
from collections import Counter
from collections.abc import Sequence

from models.data.genes import hgnc

_HEADING = re.compile(r"(remark|note|comment)s?", re.IGNORECASE)
# How words are written, and ids seldom are. Those of some species are: the fly's white, the mouse's Myc.
_STYLE = re.compile(r"(?P<phrase>.*\s)|(?P<lower>[a-z]+\W*$)|(?P<capitalised>[A-Z][a-z])")

Line = tuple[str, tuple[str, ...]]
"""A set's name and its members."""


def _style(member: str) -> str | None:
    found = _STYLE.match(member)
    return found and found.lastgroup


def _is_human_gene(member: str) -> bool:
    found = hgnc.names().find(member.upper(), hgnc.spelling(member))
    return bool(found and found[0] == hgnc.Kind.APPROVED)


def without_remarks(lines: Sequence[Line]) -> tuple[list[Line], list[str]]:
    """The sets without remarks, and those remarks.

    A remark is written as words where the file's genes are not. In GMT it ends a line, and in GMX
    remarks make up a whole set.
    """
    styles = {m: _style(m) for m in dict.fromkeys(m for _, members in lines for m in members)}
    sets_with = Counter(
        style for _, members in lines for style in set(map(styles.get, members[:-1]))
    )
    commonest = [style for style, _ in Counter(styles.values()).most_common(1)]
    usual = {None, *commonest, *(style for style, sets in sets_with.items() if sets > 1)}

    def is_remark(member: str) -> bool:
        is_words = styles[member] == "phrase" or not any(map(str.isdigit, member))
        return styles[member] not in usual and is_words and not _is_human_gene(member)

    kept: list[Line] = []
    remarks: list[str] = []
    for name, members in lines:
        end = 0 if _HEADING.fullmatch(name) else len(members)
        while end and is_remark(members[end - 1]):
            end -= 1
        remarks += members[end:]
        if end:
            kept.append((name, members[:end]))
    return kept, list(dict.fromkeys(remarks))
