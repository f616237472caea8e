"""Galaxies a second from FITS: positions on large tiles beside jpegs, and a folder on one core beside two.

The tiles and the FITS cutouts are made up: real jpegs, halved, with their stretch undone, in noise.
"""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from astropy.io import fits
from astropy.wcs import WCS

from benchmarks.measure import new_folder, python
from galaxyvote import sources
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.training import image_array

SIDE = 100  # pixels for each galaxy of a tile
CUTOUT = 212
DISTINCT = 1000
FEW = 600  # galaxies, whose run shows the start-up, that of the processes which read FITS included
NOISE = 0.02


def grid(side: int, ra: float) -> WCS:
    made = WCS(naxis=2)
    made.wcs.ctype, made.wcs.crval = ["RA---TAN", "DEC--TAN"], [ra, 2]
    made.wcs.cdelt, made.wcs.crpix = [-1e-4, 1e-4], [(side + 1) / 2] * 2
    return made


def write_tiles(folder: Path, light: np.ndarray, count: int, across: int, bands: str) -> pd.DataFrame:
    """The positions, in a random order."""
    rng, places = np.random.default_rng(0), []
    folder.mkdir()
    middles = np.indices((across, across)).reshape(2, -1) * SIDE + (SIDE - 1) / 2
    for number in range(count):
        made, chosen = grid(across * SIDE, 10 + 2 * number), rng.integers(len(light), size=(across, across))
        for index, band in enumerate(bands):
            plane = light[chosen, ..., 2 - index].swapaxes(1, 2).reshape(across * SIDE, -1)
            plane += NOISE * rng.standard_normal(plane.shape, np.float32)
            fits.writeto(folder / f"tile{number}_{band}.fits", plane, made.to_header())
        places.append(np.column_stack(made.pixel_to_world_values(*middles)))
    return pd.DataFrame(rng.permutation(np.concatenate(places)), columns=["ra", "dec"])


def write_cutouts(folder: Path, light: np.ndarray, count: int) -> None:
    rng, header = np.random.default_rng(0), grid(CUTOUT, 10).to_header()
    header["BANDS"] = "irg"
    folder.mkdir()
    for row in range(count):
        if row < len(light):
            noise = NOISE * rng.standard_normal((3, CUTOUT, CUTOUT), np.float32)
            fits.writeto(folder / f"{row}.fits", light[row].transpose(2, 0, 1) + noise, header)
        else:
            (folder / f"{row}.fits").symlink_to(f"{row % len(light)}.fits")


def rate(name: str, out: Path, few: list[object], many: list[object], count: int) -> dict[str, object]:
    predict = ["galaxyvote", "predict", "-o", out / "votes.parquet", "--max-failed", count]
    small, large = python(f"{name}, few", *predict, *few), python(name, *predict, *many)
    return {
        "source": name,
        "galaxies": count,
        "galaxies/s": round(large.rate_beyond(small, count - FEW)),
        "peak MB": round(large.peak_mb),
    }


def main(jpegs: Path, out: Path, tiles: int, across: int, bands: str) -> None:
    out, cutouts = new_folder(out), sources.require(jpegs).cutouts
    light = np.sinh(image_array.load(cutouts[:DISTINCT], Preprocessing(CUTOUT)).images / np.float32(70))
    margin = (CUTOUT - SIDE) // 2
    positions = write_tiles(out / "tiles", light[:, margin:-margin, margin:-margin], tiles, across, bands)
    for name, table in {"few": positions[:FEW], "all": positions}.items():
        table.to_csv(out / f"{name}.csv", index=False)
    write_cutouts(out / "fits", light, len(cutouts))
    few_fits = [out / f"fits/{row}.fits" for row in range(FEW)]

    on_tiles = ["--tiles", out / "tiles"]
    rows = [
        rate("jpegs", out, [it.origin for it in cutouts[:FEW]], [jpegs], len(cutouts)),
        rate("tiles", out, [out / "few.csv", *on_tiles], [out / "all.csv", *on_tiles], len(positions)),
    ]
    for cores in (2, 1):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])
        rows.append(rate(f"FITS folder, cores: {cores}", out, [*few_fits], [out / "fits"], len(cutouts)))
    print(pd.DataFrame(rows).to_string(index=False))
    shutil.rmtree(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jpegs", type=Path, help="a few thousand of Galaxy Zoo's")
    parser.add_argument("--out", type=Path, default=Path("logs/tiles"))
    parser.add_argument("--tiles", type=int, default=10)
    parser.add_argument("--across", type=int, default=100, help=f"galaxies along a tile's side, of {SIDE} px each")
    parser.add_argument("--bands", default="gri")
    main(**vars(parser.parse_args()))
