"""Inputs past the stated limits are refused without being held in memory."""

import gzip
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest

from ssl_seq.io import as_corpus, limits, read_sequences

READ_UNDER_A_CAP = """
import resource, sys
import pandas, ssl_seq.io.folder
from ssl_seq.io import read_sequences

in_use = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (in_use + 600 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        read_sequences(path)
    except ValueError as error:
        print(error)
"""


def write_repeats(path, head, block, size):
    """A small gzip file that unpacks to more than `size` bytes."""
    path.write_bytes(gzip.compress(head) + gzip.compress(block) * (size // len(block) + 1))
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_refusals_under_a_memory_cap(tmp_path):
    header = b"sequence,x\n"
    with open(tmp_path / "sparse.csv", "wb") as file:
        file.truncate(limits.MAX_UNPACKED_BYTES + 1)
    (tmp_path / "wide.csv").write_text("sequence," + ",".join(f"c{n}" for n in range(3000)) + "\na" + ",1" * 3000)
    refusals = {
        tmp_path / "sparse.csv": "over the limit of 2 GiB",
        write_repeats(tmp_path / "big.csv.gz", header, bytes(2**23), limits.MAX_UNPACKED_BYTES): "limit of 2 GiB",
        write_repeats(tmp_path / "long.csv.gz", header, b"a,1\n" * 2**20, 4 * limits.MAX_FRAMES): "frames is over",
        write_repeats(tmp_path / "long.ts.gz", b"@data\n", b"1," * 2**20, 2 * limits.MAX_FRAMES): "frames is over",
        tmp_path / "wide.csv": "channels is over",
    }
    run = subprocess.run(
        [sys.executable, "-c", READ_UNDER_A_CAP, *refusals], capture_output=True, text=True, check=True
    )
    for line, (path, message) in zip(run.stdout.splitlines(), refusals.items(), strict=True):
        assert line.startswith(str(path)) and message in line


def test_a_vast_view_is_refused_before_it_is_copied():
    vast = np.broadcast_to(np.float32(0), (10**6, 10**4, 3))
    with pytest.raises(ValueError, match="frames is over the limit"):
        as_corpus(vast)
    with pytest.raises(ValueError, match="frames is over the limit"):
        as_corpus([vast[0]] * 10**5)


@pytest.mark.parametrize(
    ("name", "shape", "message"),
    [
        ("y.npy", (10**12, 1), "y.npy is cut short"),
        ("X.npy", (10**4, 10**4), "100,000,000 frames is over the limit"),
        ("X.npy", (10**4, 10**4, 2), "100,000,000 frames is over the limit"),
        ("frames.npy", (10**8, 2), "100,000,000 frames is over the limit"),
    ],
)
def test_an_archive_that_claims_a_vast_array(tmp_path, name, shape, message):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open(name, "w") as member:
        np.lib.format.write_array_header_1_0(member, {"descr": "<f8", "fortran_order": False, "shape": shape})
    with pytest.raises(ValueError, match=message):
        read_sequences(tmp_path / "a.npz")


@pytest.mark.parametrize("name", ["a.npz", "a.parquet"])
def test_packed_formats_are_measured_unpacked(tmp_path, monkeypatch, name):
    np.savez_compressed(tmp_path / "a.npz", X=np.zeros((100, 100)))
    table = pa.table({"sequence": np.zeros(10_000), "x": np.zeros(10_000)})
    pyarrow.parquet.write_table(table, tmp_path / "a.parquet", use_dictionary=False, compression="zstd")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 10_000)
    assert (tmp_path / name).stat().st_size < 10_000
    with pytest.raises(ValueError, match="unpacked size is over the limit"):
        read_sequences(tmp_path / name)
