"""Reading a table, and uploading a download from GDC."""

import io
import subprocess
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.common import heading, median_seconds, row, served, timed
from benchmarks.speed.inputs import LARGE, shape, shown
from models.data.cohort import Annotation
from service.formats.cohort import read_cohort
from service.formats.export import expression_tsv
from service.formats.upload import Upload
from tests.formats import downloads
from tests.support.oversized import high_water
from tests.support.service import RISKFOLD


def simulated_tsv(samples, features, samples_in_rows=False, missing=0.0):
    random = np.random.default_rng(0)
    values = random.normal(7, 2, (samples, features)).round(5)
    values[random.random(values.shape) < missing] = np.nan
    genes = tuple(f"{200000 + k}_at" for k in range(features))
    ids = tuple(f"GSM{k}" for k in range(samples))
    if samples_in_rows:
        return b"sample" + b"".join(expression_tsv(Annotation(ids, genes), values.T))[7:]
    return b"".join(expression_tsv(Annotation(genes, ids), values))


def reading(size=LARGE):
    """Reading a table, with its checks, beside `pandas.read_csv` on the same bytes."""
    usual, name = simulated_tsv(*shape(size)), shown(size)
    cases = {
        f"{name}, genes in rows": (usual, {}),
        f"{name}, samples in rows": (simulated_tsv(*shape(size), True), {}),
        f"{name}, 2% missing": (simulated_tsv(*shape(size), missing=0.02), {}),
        f"{name}, decimal commas": (usual.replace(b".", b","), {"decimal": ","}),
        "100 × 5,000": (simulated_tsv(100, 5_000), {}),
    }
    heading("Table", "Riskfold, s", "pandas, s", "Faster by")
    for name, (content, options) in cases.items():

        def ours(content=content):
            return read_cohort(Upload("expression.tsv", content)).values

        def theirs(content=content, options=options):
            return pd.read_csv(io.BytesIO(content), sep="\t", index_col=0, **options)

        assert np.isclose(np.nansum(ours()), np.nansum(theirs().to_numpy()))
        own, peer = median_seconds([ours, theirs], 3)
        row(name, f"{own:.3f}", f"{peer:.3f}", f"{peer / own:.1f}×")


def write_cart(folder, samples):
    """GDC's three downloads, with 60,660 genes and 4 MB a sample."""
    random = np.random.default_rng(0)
    genes = [f"ENSG{k:011d}.{k % 19 + 1}" for k in range(60_660)]
    level = random.lognormal(2, 3, len(genes))
    names = [f"TCGA-AA-{k:04d}-01A" for k in range(samples)]
    about = {"gene_id": genes, "gene_name": [f"GENE{k}" for k in range(len(genes))]}
    about = {name: pa.array(cells) for name, cells in about.items()}
    about["gene_type"] = pa.array(["protein_coding"] * len(genes))
    top = downloads.gdc_star([], [], []).encode()
    style = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    with tarfile.open(folder / "gdc_download.tar.gz", "w:gz", compresslevel=1) as archive:
        for k in range(samples):
            n = random.poisson(level * random.lognormal(0, 0.7, len(genes)))
            columns = [n, n // 2, n - n // 2, *((n / size).round(4) for size in (37, 113, 91))]
            rows = io.BytesIO()
            pyarrow.csv.write_csv(
                pa.table(about | dict(zip("abcdef", columns, strict=True))), rows, style
            )
            member = tarfile.TarInfo(f"id{k}/{downloads.file_name(k)}")
            member.size = len(top) + rows.tell()
            archive.addfile(member, io.BytesIO(top + rows.getvalue()))
    (folder / "gdc_sample_sheet.tsv").write_text(downloads.sample_sheet(names))
    (folder / "clinical.cart.tar.gz").write_bytes(
        downloads.clinical_archive([n[:-4] for n in names])
    )


def cart(samples=500):
    """A simulated GDC cart, uploaded with one command to a fresh service."""
    with tempfile.TemporaryDirectory() as folder, served(1) as server:
        write_cart(Path(folder), samples)
        size = sum(path.stat().st_size for path in Path(folder).iterdir())
        command = [RISKFOLD, "upload", folder, "--url", server.url]
        seconds = timed(subprocess.run, command, check=True, capture_output=True)[1]
        [stored] = server.api.read("/v1/cohorts")["items"]
        assert (stored["n_samples"], stored["n_features"]) == (samples, 60_660)
        heading("Samples", "MB packed", "Seconds", "The service's peak, GB")
        row(
            samples,
            f"{size / 1e6:.0f}",
            f"{seconds:.1f}",
            f"{high_water(server.process) / 1e9:.1f}",
        )
