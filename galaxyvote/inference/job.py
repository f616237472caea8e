"""A table to be predicted: its cutouts and settings, checked before any network is loaded."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from galaxyvote import progress
from galaxyvote.data import sources, tables
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.inference import catalogue
from galaxyvote.inference.ensemble import Answers, Ensemble, Looking

Form = Literal["plain", "catalogue", "features"]


@dataclass(frozen=True)
class Radii:
    """A catalogue's column of 90 % light radii: in pixels, or in arcseconds if a pixel scale is given."""

    column: str
    pixel_scale: float | None = None  # arcseconds a pixel

    def in_pixels(self, known: pd.DataFrame) -> np.ndarray:
        if self.pixel_scale is not None and not self.pixel_scale > 0:
            raise GalaxyVoteError("The pixel scale must be above 0.")
        table = tables.Table("The catalogue", known.set_axis(known.index + 1))
        return table.numbers(table.require([self.column]))[:, 0] / (self.pixel_scale or 1)


class Job:
    def __init__(
        self,
        ensemble: Ensemble,
        source: sources.Source,
        looking: Looking,
        form: Form,
        radii: Radii | None = None,
    ) -> None:
        self.ensemble, self.cutouts, self.looking, self.form = ensemble, source.cutouts, looking, form
        self.settings = ensemble.describe(looking)
        self.known = sources.columns(self.cutouts) if radii or form == "catalogue" else None
        self.radii = None
        if radii and self.known is not None:
            if looking.framing == "none" or not all(card.framing for card in ensemble.cards):
                raise GalaxyVoteError("A radius column is for reframing, which this model or --framing none rules out.")
            self.radii = radii.in_pixels(self.known)
            self.settings += f" radius={radii.column}" + (f"/{radii.pixel_scale}" if radii.pixel_scale else "")
        if self.known is not None and source.catalogue:  # GalaxyID is written anyway
            self.known = self.known.drop(columns=source.catalogue.find("GalaxyID") or [])

    def answers(self, rows: slice, done: Callable[[int], object]) -> Answers:
        radii = None if self.radii is None else self.radii[rows]
        parts = []
        for part in self.ensemble.answer(self.cutouts[rows], self.looking, radii, self.form == "features"):
            parts.append(part)
            done(len(part.values))
        return Answers.joined(parts)

    def all_answers(self) -> Answers:
        with progress.bar("Predicting", len(self.cutouts)) as bar:
            return self.answers(slice(None), bar.update)

    def table(self, rows: slice, answers: Answers, explain: bool) -> pd.DataFrame:
        """A catalogue always has a `problem` column; the other forms only if there is one to `explain`."""
        if self.form == "catalogue" and self.known is not None:
            table = catalogue.science(self.ensemble, answers, self.known.iloc[rows], self.settings)
        elif self.form == "features":
            table = catalogue.features(answers.values)
        else:
            table = catalogue.plain(self.ensemble.task, answers.values)
        table.insert(0, "GalaxyID", [cutout.id for cutout in self.cutouts[rows]])
        if explain or self.form == "catalogue":
            table["problem"] = pd.Series(answers.problems, dtype="str")
        return table

    def whole_table(self) -> pd.DataFrame:
        answers = self.all_answers()
        return self.table(slice(None), answers, explain=any(answers.problems))
