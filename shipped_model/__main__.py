"""Rebuild the shipped model, in two rounds of teaching."""

import argparse
from dataclasses import replace
from pathlib import Path

from galaxyvote import checkpoint, scripts
from galaxyvote.recipe import Augmentation, Equivariant
from shipped_model import rounds
from shipped_model.galaxies import Galaxies

FIRST = replace(
    scripts.recipe("equivariant"),
    network=Equivariant(width=24, depth=1, mirrors=True),
    size=96,
    crop=0.453,  # the cutout is then 212 px, exactly half of Galaxy Zoo's, which is the quickest to resize
    augmentation=Augmentation(
        turns="rotate", shift=0.014, zoom=0.2, colour=0.1, other_surveys=0.12, other_stretches=0.35
    ),
    batch_size=64,
    weight_decay=0.012,
    epochs=55,
)
SECOND = replace(
    FIRST,
    augmentation=replace(FIRST.augmentation, other_surveys=0.1, other_stretches=0.42),
    learning_rate=0.025,
    weight_decay=0.016,
    epochs=17,
)
SETTLING = replace(SECOND, learning_rate=0.002, epochs=1)


def main(teacher: Path, labelled: Path, extra: Path, fields: Path, out: Path) -> None:
    galaxies = Galaxies.read(labelled, extra)
    first = rounds.first(FIRST, teacher, galaxies, fields, out)
    last = rounds.second(SECOND, SETTLING, first, galaxies, fields, out)
    # Fine-tuning takes its rate from the card's recipe, so that must be the one for training from scratch.
    checkpoint.compact(last, checkpoint.SHIPPED, replace(checkpoint.read_card(last), recipe=FIRST))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path, help="a checkpoint that has not learnt from the validation galaxies")
    parser.add_argument("labelled", type=Path, help="galaxies with all their votes")
    parser.add_argument("extra", type=Path, help="galaxies with classes.csv and five_questions.csv")
    parser.add_argument("fields", type=Path, help="pictures of stars and glare")
    parser.add_argument("--out", type=Path, default=Path("logs/shipped"))
    main(**vars(parser.parse_args()))
