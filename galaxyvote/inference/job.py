"""A table to be predicted: its cutouts and settings, checked before any network is loaded."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa

from galaxyvote import progress
from galaxyvote.errors import GalaxyVoteError
from galaxyvote.images import flags
from galaxyvote.inference.ensemble import Answers, Ensemble, PredictOptions, Watcher
from galaxyvote.sources import Cutout, Source
from galaxyvote.sources.positions import Positions
from galaxyvote.sources.source import known_columns, note_unused_fits_options
from galaxyvote.tables import Table, cells, positions
from galaxyvote.tables.writing import from_pandas

Form = Literal["plain", "catalogue", "features"]
ARCSECONDS = {"arcsec": 1, "arcmin": 60, "deg": 3600}


@dataclass(frozen=True)
class Radii:
    """A catalogue's column of 90 % light radii: in pixels, or in arcseconds if a pixel scale is given."""

    column: str
    pixel_scale: float | None = None  # arcseconds a pixel

    def in_pixels(self, cutouts: Sequence[Cutout]) -> np.ndarray:
        if self.pixel_scale is not None and not self.pixel_scale > 0:
            raise GalaxyVoteError("The pixel scale must be above 0.")
        known = Table.of("The catalogue", known_columns(cutouts))
        [column] = known.require(self.column)
        radii, arcseconds = known.numbers([column])[:, 0], ARCSECONDS.get(known.unit(column))
        if not (arcseconds or self.pixel_scale):
            return radii
        scales = np.array([cutout.store.pixel_scale(cutout.key) for cutout in cutouts])  # those of tiles
        if np.isnan(scales).all() and not self.pixel_scale:
            raise GalaxyVoteError(f"The column {column} is in {known.unit(column)}. Give the cutouts' --pixel-scale.")
        return radii * (arcseconds or 1) / np.nan_to_num(scales, nan=self.pixel_scale or np.nan)


class Job:
    """With `as_written`, a text catalogue's cells are carried as they were typed, for another text file."""

    def __init__(
        self,
        ensemble: Ensemble,
        source: Source,
        options: PredictOptions,
        form: Form,
        radii: Radii | None = None,
        as_written: bool = False,
    ) -> None:
        self.ensemble, self.source, self.cutouts, self.form = ensemble, source, source.cutouts, form
        self.options = options.checked()
        note_unused_fits_options(self.cutouts, options.bands, options.stretch)
        self.settings = ensemble.describe(self.options)
        self.carried = known_columns(self.cutouts, as_written) if form == "catalogue" else None
        self.embeds = form == "features"
        self.located = self._lacks_positions()
        self.radii = None
        if radii:
            if options.framing == "none" or not all(card.preprocessing.framing for card in ensemble.cards):
                raise GalaxyVoteError("A radius column is for reframing, which this model or --framing none rules out.")
            self.radii = radii.in_pixels(self.cutouts)
            self.settings += f" radius={radii.column}" + (f"/{radii.pixel_scale}" if radii.pixel_scale else "")

    def _lacks_positions(self) -> bool:
        """Whether it is a catalogue of FITS galaxies, whose own columns do not give `ra` and `dec` as numbers."""
        if self.carried is None or not any(cutout.store.is_fits(cutout.key) for cutout in self.cutouts):
            return False
        own = Table.of("The catalogue", self.carried)
        named = [heading for heading in own.headings if heading.casefold() in ("ra", "dec")]
        if not any(isinstance(store, Positions) for store in self.source.listings):
            return not named
        return len(named) < 2 or not all(positions.is_in_degrees(own, column) for column in named)

    def answers(
        self, rows: range | np.ndarray, done: Callable[[int], object], watchers: Sequence[Watcher] = ()
    ) -> Answers:
        cutouts = [self.cutouts[row] for row in rows]
        radii = None if self.radii is None else self.radii[rows]
        parts = []
        with closing(self.ensemble.answer(cutouts, self.options, radii, self.embeds, watchers, self.located)) as stream:
            for part in stream:
                parts.append(part)
                done(len(part.values))
        return Answers.joined(parts)

    def all_answers(self, watchers: Sequence[Watcher] = ()) -> Answers:
        with progress.bar("Predicting", len(self.cutouts)) as bar:
            return self.answers(range(len(self.cutouts)), bar.update, watchers)

    def table(self, rows: range | np.ndarray, answers: Answers, explain: bool) -> pa.Table:
        """A catalogue always has a `problem` column; the other forms only if there is one to `explain`."""
        ours = self._our_columns(rows, answers, explain)
        table = from_pandas(ours)
        if self.located:
            in_degrees = (it.with_metadata({"unit": "deg"}) if it.name in ("ra", "dec") else it for it in table.schema)
            table = table.cast(pa.schema(in_degrees))
        if self.carried is None or not self.carried.num_columns:
            return table
        carried = self._carried_beside(list(ours)).take(np.asarray(rows))
        for index, field in enumerate(carried.schema):
            table = table.add_column(1 + index, field, carried[index])
        return table

    def _our_columns(self, rows: range | np.ndarray, answers: Answers, explain: bool) -> pd.DataFrame:
        task = self.ensemble.task
        if self.form == "catalogue":
            table = task.catalogue(answers.values, self.ensemble.interval_widths)
            table = table.assign(flags=pd.Series(flags.WORDS[answers.flags], dtype="str"))
            table = table.assign(radius_px=answers.radii.round(2), zoom=answers.zooms.round(3))
            table = table.assign(model_sha256=self.ensemble.sha256, settings=self.settings)
            if self.located:
                table = pd.concat([pd.DataFrame(self.positions(rows, answers), columns=["ra", "dec"]), table], axis=1)
        elif self.form == "features":
            table = pd.DataFrame(answers.features).add_prefix("feature_")
        else:
            table = task.table(answers.values, self.ensemble.interval_widths)
        table.insert(0, "GalaxyID", [self.cutouts[row].id for row in rows])
        if explain or self.form == "catalogue":
            table["problem"] = pd.Series(answers.problems, dtype="str")
        return table

    def positions(self, rows: range | np.ndarray, answers: Answers) -> np.ndarray:
        cutouts = (self.cutouts[row] for row in rows)
        return np.array(
            [
                cutout.store.degrees[cutout.key] if isinstance(cutout.store, Positions) else of_the_file
                for cutout, of_the_file in zip(cutouts, answers.positions, strict=True)
            ]
        )

    def _carried_beside(self, ours: list[str]) -> pa.Table:
        """The source's own columns, each renamed if it has one of our headings."""
        assert self.carried is not None
        ids = {store.id_column for store in self.source.listings}
        kept = [name for name in self.carried.column_names if not (name in ids and cells.plain(name) == "galaxyid")]
        taken = {name.casefold() for name in ours}  # FITS ignores case
        renamed: list[str] = []
        for name in kept:
            heading = name
            while heading.casefold() in taken or (heading != name and heading in (*kept, *renamed)):
                heading = f"input_{heading}"
            renamed.append(heading)
        return self.carried.select(kept).rename_columns(renamed)

    def sample_table(self) -> pa.Table:
        """The first row, with no answer, to try a format on."""
        values, problems = np.full((1, len(self.ensemble.task.columns)), np.nan, np.float32), np.array([""], object)
        blank = Answers(values, values[:, :1], problems, np.ones(1), np.ones(1), np.zeros(1, np.uint8), np.ones((1, 2)))
        return self.table(range(1), blank, explain=True)

    def whole_table(self) -> pd.DataFrame:
        answers = self.all_answers()
        flags.note(flags.counts(answers.flags))
        rows, explain = range(len(self.cutouts)), any(answers.problems)
        if self.carried is None or not self.carried.num_columns:
            return self._our_columns(rows, answers, explain)
        return cells.to_pandas(self.table(rows, answers, explain))
