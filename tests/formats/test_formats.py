import datetime
import gzip
import io
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from service.config import limits
from service.formats.gene_sets.read import read_gmt, read_ontology
from service.formats.tables.table import split_rows
from service.formats.upload import as_text
from service.schemas.problems import status_of
from tests.formats.files import GAF, GCT, GCT_13, OBO, SERIES, file, read, refusal, said, workbook

PLAIN = "probe\tA\tB\np1\t1\t2\np2\t3\t4\np3\t5\t6\n"


@given(st.text("1é€ \t,;|\n", max_size=30), st.sampled_from("\t,;|"))
def test_lines_are_split_into_cells_as_python_splits_them(text, separator):
    rows = split_rows(as_text("table", text.encode()), separator)
    rows.validate(full=True)
    lines = text.removesuffix("\n").split("\n")
    assert rows.to_pylist() == [line.split(separator) for line in lines]


def test_geo_characteristics_are_read_by_key_and_contacts_are_not_kept():
    assert read(SERIES).annotation.clinical == {
        "title": ["first", "second", "third"],
        "e.rfs": ["1", None, None],
        "t.rfs": ["12.5", "3850", "7"],
        "age": ["61", "50", "70"],
        "sex": [None, "F", None],
    }


def test_stray_returns_and_odd_bytes_in_geo_metadata_lose_nothing():
    cohort = read(SERIES.encode().replace(b"A study", b"A\r\rstudy").replace(b"RMA", b"\xb5g\r"))
    assert cohort.annotation.samples == ("GSM1", "GSM2", "GSM3")
    np.testing.assert_array_equal(cohort.values, [[1.5, 4], [np.nan, 5], [3, 6]])


def test_geo_labels_are_read_in_any_letter_case():
    assert read(SERIES.replace("!Sample_", "!SAMPLE_")).annotation == read(SERIES).annotation


@pytest.mark.parametrize("separator", "\t,;")
def test_a_line_break_in_a_geo_cell_costs_the_later_samples_nothing(separator):
    broken = SERIES.replace("first", "fir\nst").replace("\t", separator)
    expected = read(SERIES).annotation.clinical | {"title": ["fir\nst", "second", "third"]}
    assert read(broken).annotation.clinical == expected


def test_a_series_without_rows_serves_as_the_clinical_table_by_its_titles():
    empty = SERIES[: SERIES.index('"1007')] + "!series_matrix_table_end\n"
    assert "supplementary" in refusal(read, empty).detail
    assert read("gene,third,first\nTP53,1,2\n", empty).annotation.clinical["age"] == ["70", "61"]


def test_gct_is_sliced_by_its_declared_sizes():
    assert read(GCT).values.tolist() == [[-666, 4], [2, 5], [3, 6]]
    about = read(GCT_13).annotation
    assert about.clinical == {"dose": ["10", None], "cell": ["MCF7", "PC3"]}
    assert about.symbols == {"p1": ("TP53",), "p2": ("ESR1",)}


@pytest.mark.parametrize("labels", ["0 0 1", "1 1 2", "ALL ALL AML", "x\tx\ty"])
def test_cls_labels_follow_the_order_of_the_matrix(labels):
    cohort = read(GCT, f"3 2 1\n# ALL AML\n{labels}\n")
    assert cohort.annotation.clinical == {"label": ["ALL", "ALL", "AML"]}
    assert "2 ALL, 1 AML" in said(cohort)


def test_a_numeric_cls_gives_a_column():
    assert read(GCT, "#numeric\n#dose\n1 2.50 3\n").annotation.clinical == {
        "dose": ["1", "2.5", "3"]
    }


@pytest.mark.parametrize(
    "platform",
    [
        "p1,A///B\np2,\np3,C\n",
        "Symbol\tProbe\nA\tp1\nB\tp1\nC\tp3\n",
        '"","probe_id","symbol"\n"1","p1","A"\n"2","p1","B"\n"3","p3","C"\n',
        '^PLATFORM = GPL1\n#ID = x\n!platform_table_begin\nID\tTitle\tGene Symbol\np1\t"5" end\t'
        "A /// B\np2\tx\t---\np3\ty\tC\n!platform_table_end\n",
        "ID\tstart\tgene_assignment\np1\t1\tNM_1 // A // a /// NM_2 // B // b\np3\t2\tNM_3 // C\n",
    ],
)
def test_a_probe_may_have_several_genes_or_none(platform):
    cohort = read(PLAIN, None, platform)
    assert cohort.annotation.symbols == {"p1": ("A", "B"), "p3": ("C",)}
    assert "1 features one gene, 1 several and 1 none" in said(cohort)


def test_a_workbook_with_several_tables_needs_the_sheet_named():
    book = workbook(
        notes=[["Read me"]],
        genes=[["gene", 101, 102], ["TP53", 1.5, 2], [datetime.date(2007, 9, 1), 3, 4]],
        patients=[["id", "event"], [102, True], [101, False]],
    )
    assert '"genes" and "patients"' in refusal(read, book).detail
    cohort = read(book, sheet="genes", clinical_sheet="Patients")
    assert cohort.annotation.samples == ("101", "102")
    assert cohort.annotation.clinical == {"event": ["FALSE", "TRUE"]}
    assert '"A3"' in said(cohort)


def parquet(table):
    saved = io.BytesIO()
    pq.write_table(table, saved)
    return saved.getvalue()


def test_parquet_ids_come_from_the_index_or_the_one_text_column():
    frame = pd.DataFrame({"P1": [0.1, np.nan], "P2": [1 / 3, 4]}, index=["TP53", "ESR1"])
    last = frame.assign(name=frame.index)
    for table in (frame, last.reset_index(drop=True), last.set_axis([7, 3]), frame.T):
        cohort = read(table.to_parquet())
        assert cohort.annotation.features == ("TP53", "ESR1")
        np.testing.assert_array_equal(cohort.values, frame.T)
    assert refusal(read, frame.to_parquet(index=False)).code == "no_ids"


def zipped(name, content):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ([b"\x89HDF\r\n\x1a\n"], "h5ad"),
        ([gzip.compress(b"X\n\x00\x00\x00\x03")], "RDS"),
        ([b"[CEL]\r\nVersion=3"], "CEL"),
        ([b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n"], "git lfs pull"),
        ([zipped("a.csv", PLAIN)[:-9]], "cut off"),
        ([zipped("xl/workbook.xml", "<")], "damaged"),
        ([gzip.compress(PLAIN.encode())[:-9]], "cut-off"),
        ([PLAIN.replace("p2", "é").encode("cp1252")], "not UTF-8 text (line 3)"),
        ([PLAIN.encode("utf-16")], "CSV UTF-8"),
        ([""], "holds no table"),
        (["gene,A,B\n"], "no expression values"),
        (["gene,A,B\ng1,NA,NA\n"], "no expression values"),
        ([PLAIN + "p4\t7"], "Line 5"),
        ([PLAIN + "p4\t7\t8\t9"], "Line 5"),
        ([PLAIN, "sample,time,event\nA,12,5,1\nB,3,25,0\n"], "has 4 cells"),
        ([PLAIN + "p4\t<0.1\t8"], 'feature "p4" and sample "A" on line 5'),
        ([PLAIN + "p4\t-Inf\t8"], "log2(x + 1)"),
        (['gene,A,B\ng1,1,2\n"g2,3,4\ng3,5,6\n'], "quotation mark"),
        (["gene,A,,C\ng1,1,2,3\n"], 'Column "3"'),
        (["Hybridization REF\tA\tA\tA\ngene\traw_counts\tlength\tRPKM\ng\t1\t2\t3\n"], "Firehose"),
        ([SERIES[:-30]], "cut off"),
        ([SERIES.replace('"GSM2"', '"GSM9"', 1)], "metadata describes"),
        ([SERIES.replace('"t.rfs: 12.5"', "t.rfs:\t12.5")], "Line 8"),
        ([GCT.replace("2\t3\t\r", "5\t3\r")], "declares 5 features"),
        ([GCT, "3 2 1\n# ALL AML\n1 0 0\n"], "write the class names"),
        ([GCT, "2 2 1\n# ALL AML\n0 1\n"], "2 labels"),
        ([PLAIN, None, "probe\tsymbol\nq1\tA\n"], '"q1"; the cohort has "p1"'),
    ],
)
def test_a_refusal_names_its_cause(files, cause):
    assert cause in refusal(read, *files).detail


def test_packed_files_are_measured_before_they_fill_the_memory(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    repeats = parquet(pa.table({"id": ["x" * 100] * 1000, "A": [1] * 1000}))
    for content in (gzip.compress(b"1" * 10_001), zipped("xl/a.xml", b"1" * 10_001), repeats):
        assert status_of(refusal(read, content)) == 413
    assert read(gzip.compress(PLAIN.encode() + b"\n" * 9_000)).values.shape == (2, 3)


def test_two_cells_in_opposite_corners_of_a_sheet_are_refused():
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(saved)
    assert refusal(read, saved.getvalue()).code in ("too_large", "damaged_file")


def test_empty_lines_under_a_wide_header_are_not_given_memory():
    header = "\t".join(f"s{k}" for k in range(5_000))
    assert (
        status_of(refusal(read, f"gene\t{header}\ng{header.replace('s', '')}" + "\n" * 200_000))
        == 413
    )


@pytest.mark.filterwarnings("error")
def test_an_id_too_long_for_a_number_stays_text():
    assert read(f"x1,A\n{'9' * 400},1\n", orientation="features_in_rows").annotation.features == (
        "9" * 400,
    )


def test_gmt_keeps_sets_that_share_a_name_and_drops_weights():
    found = read_gmt(file("A\t\tX,1.0\tY,0.5\tX\t\t\nA\tna\tZ\nA\tagain\tZ\nB\tno genes\n"))
    assert found.sets == {"A": ("X", "Y"), "A (2)": ("Z",)}
    assert '"B"' in said(found)
    assert refusal(read_gmt, file("gene\tA\tB\tC\ng\t1.5\t2.5\t3.5\n")).code == "no_gene_sets"


def test_annotations_rise_through_is_a_and_part_of_and_old_ids_are_resolved():
    found = read_ontology(file(OBO), file(GAF))
    assert found.sets == {
        "GO:1 root": ("A", "B", "C", "D"),
        "GO:2 cycle": ("A", "B", "D"),
        "GO:3 mitosis": ("A", "D"),
        "GO:4 control of mitosis": ("C",),
    }
    assert all(part in said(found) for part in ("1 annotation qualified NOT", "ND", '"GO:99"'))


def test_indented_obo_lines_are_read():
    indented = OBO.replace("\nis_a", "\n  is_a").replace("[Term]", " [Term]")
    assert read_ontology(file(indented), file(GAF)) == read_ontology(file(OBO), file(GAF))


def test_a_depth_keeps_one_level_with_the_genes_below_it():
    assert read_ontology(file(OBO), file(GAF), 1).sets == {
        "GO:2 cycle": ("A", "B", "D"),
        "GO:4 control of mitosis": ("C",),
    }
    assert "from 0 to 2" in refusal(read_ontology, file(OBO), file(GAF), 3).detail


def test_a_cyclic_or_swapped_ontology_is_refused():
    cyclic = OBO.replace("name: root", "name: root\nis_a: GO:3")
    assert "own ancestors" in refusal(read_ontology, file(cyclic), file(GAF)).detail
    assert "[Term]" in refusal(read_ontology, file(GAF), file(OBO)).detail
