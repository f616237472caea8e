"""The settings of the teachers and of the shipped network."""

from dataclasses import replace

from galaxyvote import scripts
from galaxyvote.recipe import Augmentation, Equivariant

PLAIN = Augmentation(turns="rotate", shift=0.01, zoom=0.15, colour=0.1)

TEACHER = replace(
    scripts.recipe("equivariant"),
    network=Equivariant(width=64, depth=2, mirrors=True),
    size=96,
    crop=0.453,  # the cutout is then 212 px, exactly half of Galaxy Zoo's, which is the quickest to resize
    augmentation=PLAIN,
    batch_size=192,
    weight_decay=0.06,
    epochs=50,
)
ROUNDS = [[TEACHER], [replace(TEACHER, seed=seed) for seed in (1, 2, 3)]]

STUDENT = replace(
    TEACHER,
    network=Equivariant(width=24, depth=1, mirrors=True),
    augmentation=replace(PLAIN, shift=0.014, zoom=0.2, other_surveys=0.12, other_stretches=0.35),
    weight_decay=0.02,
    epochs=200,
)
