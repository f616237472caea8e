"""What versions 0.1 and 0.2 stored, restated in today's format as it is read. No file is rewritten."""

from dataclasses import asdict, replace
from typing import Any

from galaxyvote.images.preprocessing import Preprocessing, Stretch
from galaxyvote.recipe import Augmentation, EarlyStopping, Equivariant, Lambda, Recipe, ReduceLROnPlateau
from galaxyvote.recipe.inputs import STUDY_TURNS
from galaxyvote.recipe.networks import ARCHITECTURES
from galaxyvote.tasks import campaigns

FIRST_SHIPPED = "a1b3902393420768"  # how a run names the model that those versions shipped
FIRST_SHIPPED_RECIPE = Recipe(
    network=Equivariant(width=32),
    size=80,
    crop=0.43,
    scaling=Lambda(standardise=True),
    head="tree",
    augmentation=Augmentation(turns="rotate", shift=0.007, zoom=0.2, colour=0.1, other_surveys=0.15),
    optimizer="muon",
    learning_rate=0.04,
    weight_decay=0.04,
    batch_size=32,
    epochs=110,
    label_smoothing=0.1,
    cross_entropy=0.01,
    reframe=True,
)


def continued(base: Recipe, head_only: bool) -> Recipe:
    """The recipe with which those versions fine-tuned, and so the one that their runs resume with."""
    return replace(
        base,
        network=base.network.checked(dropout=0.3) if base.network.values().get("dropout") == 0 else base.network,
        task=None,
        validation_split=0.1,
        epochs=20,
        tuned_for=1000,
        batch_size=16,
        learning_rate=base.learning_rate if head_only else base.learning_rate / 4,
        schedule="linear",
        early_stopping=None,
        balance=True,
        freeze=head_only,
        augmentation=replace(base.augmentation, other_surveys=0.0),
    )


def _recipe(flat: dict[str, Any]) -> Recipe:
    """Format 1 had one list of settings for all the networks."""
    architecture = ARCHITECTURES[flat["architecture"]]
    network = architecture(**{name: flat[name] for name in architecture().values() if name in flat})
    stored = flat.get("augmentation", flat)
    augmentation = {name: stored[name] for name in Augmentation().values() if name in stored}
    if augmentation["turns"] == "generator":
        augmentation["turns"] = STUDY_TURNS
    same = {name: flat[name] for name in Recipe.__dataclass_fields__ if name in flat}
    changed: dict[str, Any] = {
        "network": network,
        "scaling": Lambda(standardise=network.name in ("galaxy10", "equivariant")),
        "task": None if flat["task"] == "either" else flat["task"],
        "augmentation": Augmentation(**augmentation),
        "schedule": ReduceLROnPlateau() if flat["schedule"] == "plateau" else flat["schedule"],
        "early_stopping": EarlyStopping(flat["patience"]) if flat["patience"] else None,
    }
    if flat["optimizer"] not in network.optimizers:  # Muon then left every weight to Adam, at a tenth of the rate
        changed |= {"optimizer": "adam", "learning_rate": flat["learning_rate"] / 10, "weight_decay": 0.0}
    return Recipe(**same | changed)


def card(stored: dict[str, Any]) -> dict[str, Any]:
    recipe, task = _recipe(stored.pop("recipe")), stored["task"]
    for campaign in campaigns.packaged().values():  # a tree did not hold the words that describe a galaxy
        if tuple(task["columns"]) == campaign.tree.columns and "questions" in task:
            task = {**task, **asdict(campaign.tree)}
    # Units were not converted. A classifier may have learnt on its user's own, and must keep getting them so.
    stretch: Stretch = "survey-unconverted" if task["kind"] == "classes" else "survey"
    preprocessing = {**asdict(Preprocessing(recipe.side, stretch=stretch)), "framing": stored.pop("framing")}
    return {**stored, "task": task, "recipe": recipe.to_json(), "preprocessing": preprocessing}


def run_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """It has no digest of the network, which the run's checkpoint must supply."""
    flat = stored["recipe"]
    return {
        **stored,
        "recipe": _recipe(flat).to_json(),
        "folds": flat["folds"],
        "limit": flat["limit"],
        "network": None,
    }
