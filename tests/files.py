"""Making small inputs."""

import io
import tarfile
import zipfile
from pathlib import Path

import cv2
import numpy as np

from galaxyvote import labels, sources
from galaxyvote.demo import simulate
from galaxyvote.images.preprocessing import Preprocessing
from galaxyvote.labels import LabelOptions
from galaxyvote.sources.batches import batches


def noise(seed, side=16):
    """A picture that is like no other."""
    return np.random.default_rng(seed).integers(20, 256, (side, side, 3), np.uint8)


def galaxies(count, seed, side=64):
    """Simulated pictures, and their (count, 37) per-question fractions."""
    rng = np.random.default_rng(seed)
    pictures, votes = zip(*(simulate.galaxy(rng, side) for _ in range(count)), strict=True)
    return list(pictures), np.array(votes)


def save(path, rgb):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoded(rgb, path.suffix))
    return path


def encoded(rgb, suffix=".png"):
    return cv2.imencode(suffix, np.ascontiguousarray(rgb[..., ::-1]))[1].tobytes()


def tree(folder, names):
    """A different picture at each of these paths."""
    for number, name in enumerate(names):
        save(folder / name, noise(number))
    return folder


def archive(path, members):
    """A zip or a tar of {name: bytes}."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as zipped:
            for name, content in members.items():
                zipped.writestr(name, content)
        return path
    with tarfile.open(path, "w" if path.suffix == ".tar" else f"w:{path.suffix[1:].replace('tgz', 'gz')}") as tar:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    return path


def read(path, side=160, bands=None, stretch=None):
    """The pixels of the one cutout at `path`, or its problem."""
    [batch] = batches(sources.find(path).cutouts, Preprocessing(side).overruled(bands, stretch))
    assert len(batch.pixels) == 1
    return str(batch.problems[0]) if batch.problems else batch.pixels[0]


def labelling(source, table=None, root=None, **options):
    """{picture's path under the source: its class}. `table` is the text of a label table."""
    if table is not None:
        options["labels"] = Path(source).parent / f"{Path(source).name}-table.csv"
        options["labels"].write_text(table, "utf-8")
    found = labels.find(source, LabelOptions(**options))
    names = [found.task.columns[index] for index in found.targets.argmax(axis=1)]
    return {it.origin.removeprefix(f"{root or source}/"): name for it, name in zip(found.cutouts, names, strict=True)}
