"""What the formats' own definitions allow, beyond the usual file."""

import pytest

from models.errors import InputError
from service.formats.gene_sets.read import read_gmt, read_ontology
from service.formats.geo import by_key
from tests.formats.files import GAF, OBO, SERIES, delimited, file, read


@pytest.mark.parametrize(
    ("samples", "expected"),
    [
        (
            [
                ["Clinical info: Follow up years: 2.68", "Clinical info: Stage: 2"],
                ["Clinical info: Stage: 3"],
            ],
            {"Clinical info: Follow up years": ["2.68", ""], "Clinical info: Stage": ["2", "3"]},
        ),
        (
            [["info:Age:61"], ["info:Age:70"], ["info: NA"]],
            {"info: Age": ["61", "70", ""], "info": ["", "", "NA"]},
        ),
        (
            [["dss_event (disease specific survival; death from cancer): death"]],
            {"dss_event (disease specific survival; death from cancer)": ["death"]},
        ),
        (
            [["event (1: dead; 0: alive): 1; age: 61"]],
            {"event (1: dead; 0: alive)": ["1"], "age": ["61"]},
        ),
        ([["status; at five years: dead"]], {"status; at five years": ["dead"]}),
        ([["drawn: 12:30", "see: http://a.org"]], {"drawn": ["12:30"], "see": ["http://a.org"]}),
        ([["drug: cisplatin: 5 mg"], ["drug: none"]], {"drug": ["cisplatin: 5 mg", "none"]}),
    ],
)
def test_geo_keys_may_hold_colons_and_semicolons(samples, expected):
    assert by_key(samples) == expected


def test_a_series_matrix_keeps_its_metadata_when_its_labels_are_moved_last():
    rows = [(line.split("\t") + [""] * 3)[:4] for line in SERIES.splitlines()]
    moved, usual = read("\n".join("\t".join([*row[1:], row[0]]) for row in rows)), read(SERIES)
    assert moved.annotation.clinical == usual.annotation.clinical
    assert moved.annotation.features == usual.annotation.features


@pytest.mark.parametrize(
    "descriptions", [["na"] * 3, [""] * 3, ["http://a.org", "A set", "curated"]]
)
@pytest.mark.parametrize("separator", "\t,")
def test_gmx_has_a_column_for_each_set(descriptions, separator):
    rows = [["UP", "DOWN", "FLAT"], descriptions, ["TP53", "MYC", "EGFR"], ["ESR1", "", "KRAS"]]
    sets = read_gmt(file(delimited(rows, separator))).sets
    assert read_gmt(file(delimited([["My sets"], [], *rows], separator))).sets == sets
    assert sets == {"UP": ("TP53", "ESR1"), "DOWN": ("MYC",), "FLAT": ("EGFR", "KRAS")}


def test_gmt_whose_descriptions_look_like_genes_is_not_taken_for_gmx():
    content = "A\tM1\tTP53\tMYC\nB\tM2\tEGFR\tKRAS\nC\tM3\tESR1\n"
    assert read_gmt(file(content)).sets["C"] == ("ESR1",)


def test_obo_comments_are_no_part_of_a_name_and_frames_with_one_id_are_one_term():
    usual = read_ontology(file(OBO), file(GAF)).sets
    content = OBO.replace("name: cycle", 'name: cycle {source="x"} ! checked')
    content += "\n[Term] ! again\nid: GO:3\nsynonym: x\n"
    assert read_ontology(file(content), file(GAF)).sets == usual
    assert "GO:1 root!" in read_ontology(file(OBO.replace("e: root", r"e: root\!")), file(GAF)).sets


def test_symbols_in_a_gct_description_are_kept_and_sentences_are_not():
    content = "#1.2\n2\t1\nName\tDescription\tA\n201746_at\t{}\t1\n205225_at\t{}\t2\n"
    symbols = read(content.format("TP53", "ESR1")).annotation.symbols
    assert symbols == {"201746_at": ("TP53",), "205225_at": ("ESR1",)}
    assert not read(content.format("tumor protein p53", "na")).annotation.symbols


@pytest.mark.parametrize("remarks", [("checked", "checked"), ("Remarks", "see Smith 2019")])
def test_remarks_beside_gene_sets_are_left_out_with_a_notice(remarks):
    sets = {"UP": ("TP53", "ESR1", "C1orf43"), "DOWN": ("MYC", "EGFR", "KRAS")}
    lines = [[name, "na", *genes] for name, genes in sets.items()]
    gmt = [[*line, remark] for line, remark in zip(lines, remarks, strict=True)]
    gmx = list(zip(*lines, ["By Ann", "", *remarks, ""], strict=True))
    for rows in (gmt, gmx):
        found = read_gmt(file(delimited(rows, "\t")))
        assert found.sets == sets
        assert f'"{remarks[1]}" as remarks' in found.notices[0]


def test_genes_that_are_written_like_words_are_no_remarks():
    for last, others in (("Lyz", "Trp53\tCd4"), ("white", "hh\twg"), ("myc", "TP53\tESR1")):
        assert read_gmt(file(f"A\tna\t{others}\t{last}\n")).sets["A"][-1] == last


def test_members_that_are_no_human_gene_are_counted():
    found = read_gmt(file("A\tna\tTP53\tMYC\tTODO\nB\tna\tEGFR\tKRAS\tTODO\n"))
    assert found.notices[0].startswith('1 of the 5 members matched no human gene: "TODO"')


def test_a_set_without_a_name_does_not_lose_its_first_gene_to_the_description():
    with pytest.raises(InputError, match="has no name"):
        read_gmt(file("A\tna\tTP53\tMYC\n\tna\tEGFR\tKRAS\n"))
