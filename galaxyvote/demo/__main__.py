"""Train the quick preset, and show its answers for galaxies that it did not see."""

import sys
from pathlib import Path

import galaxyvote
from galaxyvote import labels, sources, tables
from galaxyvote.demo import simulate
from galaxyvote.inference.ensemble import PredictOptions
from galaxyvote.inference.job import Job

LIMIT = 7000  # galaxies, so that the demo stays short on Kaggle's full set
SIMULATED = 1500
SHOWN = ["GalaxyID", "description", "shape_smooth", "edge_on_yes", "bar_yes", "spiral_yes", "class"]


def main() -> None:
    data, kind = Path("data"), "galaxies"
    try:
        result = galaxyvote.train(preset="quick", data=data, limit=LIMIT)
    except labels.NoLabels as reason:
        data, kind = Path("logs/simulated-galaxies"), "SIMULATED galaxies"
        print(
            f"{reason}\nDrawing {SIMULATED:,} {kind} instead. Their scores say nothing about real ones.",
            flush=True,
        )
        simulate.write_sample(data, SIMULATED)
        result = galaxyvote.train(preset="quick", data=data, name="demo-simulated")

    unseen = tables.read(result.logs / "validation_ids.csv").ids("GalaxyID")[:8]
    source = sources.Source(str(data), cutouts=[cutout for cutout in sources.find(data).cutouts if cutout.id in unseen])
    table = Job(galaxyvote.load(result.checkpoint).ensemble, source, PredictOptions(), "catalogue").whole_table()
    print(f"{result}\n\nPredictions for {kind} that were held out:")
    print(table.filter(SHOWN).to_string(index=False, float_format="%.2f"))


if __name__ == "__main__":
    try:
        main()
    except galaxyvote.GalaxyVoteError as error:
        sys.exit(f"galaxyvote: {error}")
