"""What is past a stated limit is refused by a process that could not hold it."""

import gzip
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

import h5py
import numpy as np
import pytest
import simplejpeg
from astropy.io import fits

CAPPED = """
import resource, sys
from pathlib import Path
from galaxyvote import GalaxyVoteError, sources
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.sources.batches import batches

resource.setrlimit(resource.RLIMIT_DATA, (900_000_000, 900_000_000))
resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
try:
    [batch] = batches(sources.find(Path(sys.argv[1])).cutouts, Preprocessing(64))
    print(*batch.problems.values() or ["read"])
except GalaxyVoteError as error:
    print(error)
"""
HUGE = 60_000


def png(path):
    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">IIBBBBB", HUGE, HUGE, 8, 2, 0, 0, 0)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT" + zlib.compress(bytes(99))) + chunk(b"IEND"))


def jpeg(path):
    small = simplejpeg.encode_jpeg(np.zeros((24, 24, 3), np.uint8))
    path.write_bytes(small.replace(struct.pack(">HH", 24, 24), struct.pack(">HH", HUGE, HUGE), 1))


def cube(path):
    header = fits.PrimaryHDU(np.zeros((3, 1, 1), np.float32)).header
    header.update(NAXIS1=9600, NAXIS2=9600)
    path.write_bytes(gzip.compress(header.tostring().encode()) + gzip.compress(bytes(9600 * 1200)) * 96)


def hdf5(*shape):
    def write(path):
        with h5py.File(path, "w") as file:
            file.create_dataset("images", shape, np.uint8, chunks=True)

    return write


def archive(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
        zipped.writestr("a.jpg", bytes(1000))
        zipped.infolist()[0].file_size = 3 * 2**30


def table(path):
    path.write_bytes(gzip.compress(bytes(2**24)) * 200)


def tar(path):
    member = tarfile.TarInfo("a.jpg")
    member.size = 200 * 2**24
    path.write_bytes(gzip.compress(member.tobuf()) + gzip.compress(bytes(2**24)) * 201)


def small_table(path):
    path.write_bytes(gzip.compress(b"name,file\na,gone.jpg\n"))


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        ("a.png", png, "over the limit"),
        ("a.jpg", jpeg, "over the limit"),
        ("a.fits.gz", cube, "expands to over 1 GiB"),
        ("a.h5", hdf5(1, HUGE, HUGE, 3), "over the limit"),
        ("a.h5", hdf5(1, 512, 512, HUGE), "not (n, height, width, 3)"),
        ("a.zip", archive, "over 100 times its size"),
        ("a.tar.gz", tar, "over 100 times its size"),
        ("a.csv.gz", table, "expands to over 1 GiB"),
        ("a.csv.gz", small_table, "No such file"),
    ],
)
def test_under_a_cap_on_memory_and_time(name, write, message, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread's buffer would count against the cap
    write(tmp_path / name)
    ran = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / name], capture_output=True, text=True, check=False)
    assert message in ran.stdout, ran.stderr
