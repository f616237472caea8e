import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd

from tests.files import galaxies


def test_a_process_that_read_files_of_many_pictures_ends_cleanly(votes, tmp_path):
    (folder := tmp_path / "stacks").mkdir()
    pictures = np.array(galaxies(2, seed=0)[0])
    with h5py.File(folder / "a.h5", "w") as file:
        file["images"] = pictures
    np.save(folder / "b.npy", pictures)
    pd.DataFrame({"image": [(votes / "images/9000000.jpg").read_bytes()]}).to_parquet(folder / "c.parquet")
    archive = shutil.make_archive(tmp_path / "packed", "zip", folder)
    for path in list(folder.iterdir()):
        path.rename(path.with_stem(f"loose-{path.stem}"))

    command = [sys.executable, "-m", "galaxyvote", "predict", folder, archive, "-o", tmp_path / "votes.csv"]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    assert len(pd.read_csv(tmp_path / "votes.csv")) == 10
