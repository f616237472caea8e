"""How format-1.tar.xz was made. It runs under commit c843eba, in an empty folder. The galaxies are simulated."""

import contextlib
import os
import shutil
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
from astropy.io import fits

import galaxyvote
from galaxyvote.demo import simulate
from galaxyvote.training import callbacks

os.environ["GALAXYVOTE_PRECISION"] = "float32"
SMALL = {"size": 16, "crop": 0.5, "epochs": 3, "batch_size": 8}
CONVNET = SMALL | {"width": 1, "dropout": 0.02, "epochs": 20, "learning_rate": 0.003}
STOPPED = {"convnet": CONVNET | {"seed": 1}, "equivariant": SMALL | {"width": 4, "dropout": 0.2}}


def stopped(epoch, call, *arguments, **settings):
    """The call, interrupted as it begins its `epoch`-th epoch."""
    original, begun = callbacks.Progress.on_epoch_begin, []

    def begin(self, number, logs):
        begun.append(number)
        if len(begun) == epoch:
            raise KeyboardInterrupt
        original(self, number, logs)

    callbacks.Progress.on_epoch_begin = begin
    with contextlib.suppress(KeyboardInterrupt):
        call(*arguments, **settings)
    callbacks.Progress.on_epoch_begin = original


def keep_answers(name, result, images):
    galaxyvote.load(result.checkpoint).predict(images).to_csv(f"answers/{name}.csv", index=False)


simulate.write_sample(Path("votes"), 40, side=32)
Path("answers").mkdir()
rng = np.random.default_rng(1)
for number in range(16):
    picture, votes = simulate.galaxy(rng, 32)
    kind = "smooth" if votes[0] > 0.5 else "disc"
    fluxes = (picture[::-1, :, ::-1].transpose(2, 0, 1) / np.float32(300)) ** 2
    for folder in ("fits", "classes"):
        Path(folder, kind).mkdir(parents=True, exist_ok=True)
    fits.writeto(f"fits/{kind}/f{number}.fits", fluxes, fits.Header({"BANDS": "grz"}))
    cv2.imwrite(f"classes/{kind}/c{number}.png", picture[..., ::-1])

runs = {
    "convnet": galaxyvote.train("convnet", data="votes", **CONVNET),
    "densenet": galaxyvote.train("densenet", data="votes", width=2, depth=10, **SMALL),
    "galaxy10": galaxyvote.train("galaxy10", data="classes", width=2, **SMALL),
}
for name, result in runs.items():
    keep_answers(name, result, "votes")
tuned = galaxyvote.finetune("fits", model=runs["densenet"].checkpoint, epochs=30, folds=2, name="fits")
keep_answers("fits", tuned, "fits")

for name, settings in STOPPED.items():
    stopped(settings["epochs"], galaxyvote.train, name, data="votes", **settings)
    keep_answers(f"{name}-continued", galaxyvote.train(name, data="votes", out="whole", **settings), "votes")
shutil.rmtree("whole")
pd.Series({name: result.logs.name for name, result in runs.items()}).to_json("answers/names.json")
for path in Path("logs").glob("*/settings.json"):  # so that the folder can be unpacked anywhere
    path.write_text(path.read_text().replace(f"{Path.cwd()}/", ""))

with tarfile.open("format-1.tar.xz", "w:xz") as archive:
    for folder in ("answers", "checkpoints", "classes", "fits", "logs", "votes"):
        archive.add(folder)
