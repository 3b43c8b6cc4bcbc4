"""Requests and packed files far past the limits."""

import gzip
import io
import subprocess
import tarfile
import zipfile

import pyarrow as pa

from benchmarks.common import heading, row, served, timed
from tests.formats import downloads
from tests.support.oversized import CASES, cap_memory, memory_watch

MOST_BYTES = 2e9


def zip_of_spaces(name, megabytes):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open(name, "w", force_zip64=True) as member,
    ):
        for _ in range(megabytes // 10):
            member.write(b" " * 10_000_000)
    return packed.getvalue()


def tar_of_zeros(kind, megabytes, files=1):
    member = tarfile.TarInfo("a")
    member.type, member.size = kind, megabytes * 1_024_000
    zeros = pa.compress(bytes(1_024_000), "zstd", asbytes=True) * megabytes
    return (pa.compress(member.tobuf(), "zstd", asbytes=True) + zeros) * files


def h5ad_of_unwritten_ids():
    def change(file):
        del file["obs/id"]
        file.create_dataset("obs/id", (10**10,), "S8", chunks=(1_000,))

    return downloads.h5ad(change)


def r_sequence():
    script = "writeBin(serialize(1:2e9, NULL), pipe('cat', 'wb'))"
    return subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout


PACKED_FILES = {
    "gzip of 5 GB": lambda: gzip.compress(b"1\t" * 5_000_000) * 500,
    "gzip of 1.4 GB of empty lines": lambda: gzip.compress(b"\n" * 10_000_000) * 140,
    "workbook of 2 GB": lambda: zip_of_spaces("xl/worksheets/sheet1.xml", 2_000),
    "zip with a file of 2 GB": lambda: zip_of_spaces("a.tsv", 2_000),
    "zip with 400,000 files": lambda: downloads.zipped(dict.fromkeys(map(str, range(400_000)), "")),
    "tar with a file of 5 GB": lambda: tar_of_zeros(tarfile.REGTYPE, 5_000),
    "tar with a name of 5 GB": lambda: tar_of_zeros(tarfile.GNUTYPE_LONGNAME, 5_000),
    "tar with 20 files of 1.4 GB": lambda: tar_of_zeros(tarfile.REGTYPE, 1_400, 20),
    "tar with a million files": lambda: tar_of_zeros(tarfile.REGTYPE, 0, 1_000_000),
    "h5ad with 10 billion ids": h5ad_of_unwritten_ids,
    "RDS of 2 billion numbers": r_sequence,
}


def refusals(containing=""):
    """How soon, and in how much memory, are oversized requests refused under a cap of 4 GB?

    `--containing` keeps the cases with that text in their names.
    """
    uploads = [
        (name, "/v1/cohorts", lambda make=make: {"files": {"expression": ("file", make())}})
        for name, make in PACKED_FILES.items()
    ]
    heading("Request", "Answer", "Seconds", "Peak MB")
    passed = True
    with served(0) as server:
        cap_memory(server)
        for name, path, make in (case for case in (*CASES, *uploads) if containing in case[0]):
            arguments = make()
            with memory_watch(server) as resident:
                answer, seconds = timed(server.api.post, path, **arguments)
            refusal = f"{answer.status_code} `{answer.json().get('code')}`"
            row(name, refusal, f"{seconds:.1f}", f"{max(resident) / 1e6:,.0f}")
            passed &= answer.is_client_error and max(resident) < MOST_BYTES
    return not passed
