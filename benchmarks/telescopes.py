"""A picture of what the network saw in each telescope's FITS cutouts, and what it said."""

import argparse
import math
import tempfile
import textwrap
from pathlib import Path

import galaxyvote
from galaxyvote import files, plots
from galaxyvote.images.decoding import decode

ACROSS = 6


def main(folder: Path, output: Path) -> None:
    model, panels = galaxyvote.load(), []
    for telescope in sorted(path for path in folder.iterdir() if path.is_dir() and "tile" not in path.name):
        with tempfile.TemporaryDirectory() as seen:
            table = model.predict(telescope, catalogue=True, save_inputs=seen)
            for row in table[table["problem"] == ""].itertuples():
                picture = decode(Path(seen, f"{row.GalaxyID}.seen.png").read_bytes())[0]
                panels.append((telescope.name.upper(), row.description, picture))
    down = math.ceil(len(panels) / ACROSS)
    figure = plots.Figure((1.5 * ACROSS, 2.05 * down), layout="constrained")
    for number, (name, description, picture) in enumerate(panels, 1):
        axes = figure.add_subplot(down, ACROSS, number, xticks=[], yticks=[])
        axes.imshow(picture, interpolation="none")
        axes.set_title(name, fontsize="small")
        axes.set_xlabel(textwrap.fill(description, 20), fontsize="small")
    files.write(output, plots.png(figure))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of cutouts for each telescope")
    parser.add_argument("--output", type=Path, default=Path("logs/telescopes.png"))
    main(**vars(parser.parse_args()))
