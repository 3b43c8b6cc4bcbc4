"""Damaged files for every reader."""

import faulthandler
import gzip
import random
import resource
import subprocess
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import heading, row
from models.errors import InputError
from service.formats.export import clinical_tsv, expression_tsv
from service.formats.gene_sets.read import read_gmt, read_ontology
from service.formats.patients import read_patients
from tests.formats import downloads
from tests.formats.files import GAF, GCT, GCT_13, OBO, SERIES, file, read, workbook

ROWS = [["gene", "A", "B", "C"], ["p1", 1.5, 2, None], ["p2", 4, 5.25, 6]]
MATRIX = "gene\tA\tB\tC\np1\t1.5\t2\tNA\np2\t4\t5.25\t6\n"
MATRICES = [
    MATRIX,
    '"";"A";"B"\n"p1";1,5;2\n"p2";1.234,5;NA\n',
    '"A" "B"\n"p1" 1 2\n"p2" 3 4\n',
    "Title\n\nsample,time,sex,p1,p2\nA,1,F,2.5,3\nTCGA-AA-0001-11,2,M,4,5\n",
    "Hugo_Symbol\tEntrez_Gene_Id\tA\tA\n1-Mar\t1\t2\t3\np1\t4\t5\t6\np1\t7\t8\t9\n",
    "p1\t1\np2\t2\n",
    "^DATASET = G\n!subset_description = a\n!subset_sample_id = GSM1\n!subset_type = b\n"
    "!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\np1\tX\t1\n!dataset_table_end\n",
    SERIES,
    GCT,
    GCT_13,
]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
TYPED = [
    FRAME.set_index("gene").to_parquet(),
    FRAME.to_parquet(compression=None),
    FRAME.drop(columns="gene").to_parquet(compression=None),
    downloads.npz(FRAME.set_index("gene")),
]
SAMPLE_FILES = [
    write([8, 20, 300])
    for write in (
        downloads.gdc_star,
        downloads.star,
        downloads.htseq,
        downloads.salmon,
        downloads.rsem,
    )
]
CART = downloads.cart(["TCGA-AA-0001-01A", "TCGA-AA-0002-01A"], [[8, 20, 300], [5, 6, 70]])
TWO = {"a/x.counts": SAMPLE_FILES[2], "b/x.counts": SAMPLE_FILES[2]}
ARCHIVES = [
    downloads.zipped(CART),
    downloads.zipped(TWO),
    downloads.tarred(TWO),
    downloads.tarred(TWO, "w")[:4096],
]
CLINICAL = [
    '#a,b\nsample,time,event,patient_id\nA,"1,5",1,u1\nB,2,0,u1\nD,3,1,u2\n',
    "id\tcharacteristics_ch1\nA\tage: 3\nB\tsex: F\n",
    "3 2 1\n# x y\n0 0 1\n",
    "#numeric\n#dose\n1 2 3\n",
    SERIES.replace("GSM1", "A"),
]
MAPS = [
    "p1,X///Y\np2,\n",
    "^P\n!platform_table_begin\nID\tGene symbol\np1\tX\n!platform_table_end\n",
]
PIECES = [
    *(piece.encode() for piece in "\t\n\r,;|\"' #!:.-+e0\0é−²٣\u2028\ufeff"),
    *[b"\xff", b"NA", b"1e999", b"inf", b"9" * 400, b"1,234", b"\t" * 50, b"sample", b"gene"],
]


def stored(cohort):
    about = cohort.annotation
    assert cohort.values.shape == (len(set(about.samples)), len(set(about.features)))
    assert all(len(column) == len(about.samples) for column in about.clinical.values())
    assert not np.isinf(cohort.values).any()
    assert b"\0" not in b"".join(expression_tsv(about, cohort.values)) + clinical_tsv(about)


def saved_by_r():
    script = """
        x <- matrix(1:4 / 2, 2, dimnames = list(c("p1", "p2"), c("A", "B")))
        saveRDS(x, "a", compress = FALSE)
        saveRDS(data.frame(t(x), sex = factor(c("F", NA)), n = 1:2), "b", compress = FALSE)
    """
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["Rscript", "-e", script], cwd=folder, check=True)
        return [path.read_bytes() for path in sorted(Path(folder).iterdir())]


def in_archive(files):
    """A checksum stops most damage to an archive itself before the files in it are read."""
    return lambda data: stored(read(downloads.zipped(files | {"new.tsv": data})))


ONE_FILE = {downloads.file_name(0): SAMPLE_FILES[0]}
READERS = {
    "expression": (MATRICES, lambda data: stored(read(data))),
    "patients": (MATRICES, lambda data: stored(read_patients(file(data), ["p1", "p2"], ["sex"]))),
    "clinical": (CLINICAL, lambda data: stored(read(MATRIX, data))),
    "probe map": (MAPS, lambda data: stored(read(MATRIX, None, data))),
    "GMT, GMX": (
        ["A\t\tX\tY,1.0\nB\turl\tZ\n", "A\tB\nna\tna\nX\tY\n\tZ\n"],
        lambda data: read_gmt(file(data)),
    ),
    "OBO": ([OBO], lambda data: read_ontology(file(data), file(GAF))),
    "GAF": ([GAF], lambda data: read_ontology(file(OBO), file(data), 1)),
    "workbook": ([workbook(data=ROWS)], lambda data: stored(read(data))),
    "Parquet, npz": (TYPED, lambda data: stored(read(data))),
    "one sample": (SAMPLE_FILES, lambda data: stored(read(data))),
    "archive": (ARCHIVES, lambda data: stored(read(data))),
    "file of a cart": (SAMPLE_FILES, in_archive(ONE_FILE)),
    "sample sheet": ([downloads.sample_sheet(["TCGA-AA-0001-01A"])], in_archive(ONE_FILE)),
    "h5ad": (
        [downloads.h5ad()],
        lambda data: stored(read(data, layer=[None, "counts"][sum(data) % 2])),
    ),
    "RDS": (saved_by_r(), lambda data: stored(read(data))),
}
# These start a process for each file.
WEIGHTS = {"workbook": 0.3, "h5ad": 0.3, "RDS": 0.1}


def damage(content, rng):
    data = bytearray(file(content).content)
    for _ in range(rng.choice([1, 1, 2, 4, 8])):
        at, length = rng.randrange(len(data) + 1), rng.choice([0, 1, 1, 3, 20])
        other = rng.randrange(len(data) + 1)
        choices = [rng.choice(PIECES), b"", rng.randbytes(length), data[other : other + 30]]
        piece = rng.choices(choices, [6, 3, 1, 2])[0]
        # A binary file whose bytes have shifted is refused too soon to try its reader.
        data[at : at + (len(piece) if b"\0" in data[:100] else length)] = piece
    if rng.random() < 0.05:
        del data[rng.randrange(len(data) + 1) :]
    return damage(gzip.compress(data), rng) if rng.random() < 0.01 else bytes(data)


def fuzz(seconds=60, seed=0, readers=tuple(READERS)):
    """Does any damaged file give something other than a result or an InputError?"""
    warnings.simplefilter("error", RuntimeWarning)
    rng, counts, findings, slowest = random.Random(seed), Counter(), {}, 0
    stop = time.monotonic() + seconds
    while (start := time.monotonic()) < stop:
        [name] = rng.choices(readers, [WEIGHTS.get(name, 10) for name in readers])
        seeds, reader = READERS[name]
        data = damage(rng.choice(seeds), rng)
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            reader(data)
            counts[name, "read"] += 1
        except InputError:
            counts[name, "refused"] += 1
        except Exception as error:
            counts[name, "crashed"] += 1
            place = [
                f for f in traceback.extract_tb(error.__traceback__) if "site-" not in f.filename
            ]
            findings.setdefault(f"{place[-1].filename}:{place[-1].lineno}", (name, error, data))
        slowest = max(slowest, time.monotonic() - start)
    faulthandler.cancel_dump_traceback_later()
    heading("Reader", "Read", "Refused", "Crashed")
    for name in readers:
        row(name, *(f"{counts[name, end]:,}" for end in ("read", "refused", "crashed")))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
    print(f"\nSlowest file: {slowest:.2f} s. Peak memory: {peak:.0f} MB.")
    for place, (name, error, data) in findings.items():
        print(f"{place} ({name}): {error!r}\n  {data[:400]!r}")
    return bool(findings)
