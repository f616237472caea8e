"""The Galaxy Zoo 2 vote tree (Willett et al. 2013), in the order of Kaggle's Galaxy Challenge."""

import numpy as np
import pandas as pd

from galaxyvote.tasks.tree import Question, VoteTree

_ODDITIES = ("ring", "lens_or_arc", "disturbed", "irregular", "other", "merger", "dust_lane")
_QUESTIONS = (
    Question("shape", ("smooth", "featured", "artifact")),
    Question("edge_on", ("yes", "no"), after="shape_featured"),
    Question("bar", ("yes", "no"), after="edge_on_no"),
    Question("spiral", ("yes", "no"), after="edge_on_no"),
    Question("bulge", ("none", "just_noticeable", "obvious", "dominant"), after="edge_on_no"),
    Question("odd", ("yes", "no")),
    Question("roundness", ("round", "in_between", "cigar"), after="shape_smooth"),
    Question("oddity", _ODDITIES, after="odd_yes"),
    Question("bulge_shape", ("rounded", "boxy", "none"), after="edge_on_yes"),
    Question("winding", ("tight", "medium", "loose"), after="spiral_yes"),
    Question("arms", ("1", "2", "3", "4", "more_than_4", "cant_tell"), after="spiral_yes"),
)
GALAXY_ZOO = VoteTree(
    _QUESTIONS,
    columns=tuple(f"Class{q + 1}.{a + 1}" for q, it in enumerate(_QUESTIONS) for a in range(len(it.answers))),
)

_CATALOGUE_ANSWERS = {
    "t01_smooth_or_features": "a01_smooth a02_features_or_disk a03_star_or_artifact",
    "t02_edgeon": "a04_yes a05_no",
    "t03_bar": "a06_bar a07_no_bar",
    "t04_spiral": "a08_spiral a09_no_spiral",
    "t05_bulge_prominence": "a10_no_bulge a11_just_noticeable a12_obvious a13_dominant",
    "t06_odd": "a14_yes a15_no",
    "t07_rounded": "a16_completely_round a17_in_between a18_cigar_shaped",
    "t08_odd_feature": "a19_ring a20_lens_or_arc a21_disturbed a22_irregular a23_other a24_merger a38_dust_lane",
    "t09_bulge_shape": "a25_rounded a26_boxy a27_no_bulge",
    "t10_arms_winding": "a28_tight a29_medium a30_loose",
    "t11_arms_number": "a31_1 a32_2 a33_3 a34_4 a36_more_than_4 a37_cant_tell",
}
# The same answers as the Galaxy Zoo 2 catalogue (Hart et al. 2016) names them, less the suffix.
CATALOGUE_NAMES = tuple(f"{q}_{a}" for q, answers in _CATALOGUE_ANSWERS.items() for a in answers.split())

MAJORITY = 0.5


def describe(fractions: np.ndarray) -> list[str]:
    """A few plain words for each row of (n, answers) per-question fractions; "" where they are NaN.

    A word is used only if more than `MAJORITY` chose its answer, and each answer on the way to it.
    """
    chosen = pd.DataFrame(fractions > MAJORITY, columns=GALAXY_ZOO.names)

    def words(default: str = "", **options: str) -> pd.Series:
        return pd.Series(np.select([chosen[name] for name in options], list(options.values()), default))

    smooth = "smooth" + words(
        roundness_round=", round", roundness_in_between=", elongated", roundness_cigar=", cigar-shaped"
    )
    edge_on = "edge-on disc" + words(
        bulge_shape_rounded=", rounded bulge", bulge_shape_boxy=", boxy bulge", bulge_shape_none=", no bulge"
    )
    arms = words(
        arms_1=", one arm",
        arms_2=", two arms",
        arms_3=", three arms",
        arms_4=", four arms",
        arms_more_than_4=", many arms",
    )
    face_on = words(bar_yes="barred ") + ("spiral" + arms).where(chosen.spiral_yes, "disc")
    kind = (
        edge_on.where(chosen.edge_on_yes, face_on)
        .where(chosen.shape_featured, "uncertain")
        .mask(chosen.shape_smooth, smooth)
        .mask(chosen.shape_artifact, "star or artifact")
    )
    oddity = words(", odd", **{f"oddity_{name}": ", " + name.replace("_", " ") for name in _ODDITIES})
    oddity = oddity.replace(", other", ", odd").where(chosen.odd_yes, "")
    return (kind + oddity).mask(np.isnan(fractions[:, 0]), "").tolist()
