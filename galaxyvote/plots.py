"""Figures. They use no global state of matplotlib's, so they need no display."""

import io
import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from galaxyvote import environment

environment.prepare_for_matplotlib()
from matplotlib.figure import Figure  # noqa: E402
from matplotlib.ticker import MaxNLocator  # noqa: E402

BINS = 10


def png(figure: Figure) -> bytes:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=110, bbox_inches="tight")
    return content.getvalue()


def _text(name: str) -> str:
    """A user's name for something, kept from being read as mathematics."""
    return name.replace("$", r"\$").replace("_", " ")


def curves(histories: Sequence[tuple[str, pd.DataFrame]]) -> Figure:
    metrics = list(dict.fromkeys(history.columns[2] for _, history in histories))  # after the epoch and the loss
    figure = Figure((5 * len(metrics) + 5, 3.8), layout="constrained")
    for axes, metric in zip(figure.subplots(1, len(metrics) + 1), [*metrics, "loss"], strict=True):
        for number, (name, history) in enumerate(histories):
            for column, style, part in ((metric, "--", "training"), (f"val_{metric}", "-", "validation")):
                if column in history:
                    label = f"{_text(name)}, {part}"
                    axes.plot(history["epoch"], history[column], style, color=f"C{number}", marker=".", label=label)
        axes.set(xlabel="epoch", ylabel=metric.replace("rmse", "RMSE"))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend(fontsize="small")
    return figure


def spread(title: str, table: pd.DataFrame, seeds: list[str]) -> Figure:
    """An experiment's table: a dot for each seed, and a bar over their range."""
    variations, measures = list(table["variation"].unique()), table["measure"].dropna().unique()
    figure = Figure((7, 1.1 + 0.2 * len(variations) * (len(measures) + 1)), layout="constrained")
    axes = figure.add_subplot(ylim=(len(variations) - 0.5, -0.5), xlabel=measures[0] if len(measures) == 1 else "")
    for number, measure in enumerate(measures):
        rows, colour = table[table["measure"] == measure], f"C{number}"
        heights = rows["variation"].map(variations.index) + 0.3 * (number - (len(measures) - 1) / 2)
        axes.hlines(heights, rows["lowest"], rows["highest"], colour, linewidth=7, alpha=0.3, label=measure)
        axes.plot(rows[seeds], heights, ".", color=colour)
    (left, right), baseline = axes.get_xlim(), table["baseline"].mean()
    if max(left - baseline, baseline - right) < 2 * (right - left):  # a distant one would squeeze the dots together
        axes.axvline(baseline, color="0.5", linestyle="--", label="without a picture")
    if len(axes.get_legend_handles_labels()[1]) > 1:
        figure.legend(loc="outside lower center", ncols=3, fontsize="small", frameon=False)
    axes.set_yticks(range(len(variations)), map(_text, variations))
    axes.set_title(_text(title), fontsize="medium", wrap=True)
    axes.grid(axis="x", color="0.92")
    return figure


def calibration(panels: dict[str, np.ndarray], targets: np.ndarray, predictions: np.ndarray) -> Figure:
    """Among the answers given about each value, the true value's mean. A panel marks the answers that it pools."""
    across = min(len(panels), 6)
    down = -(-len(panels) // across)
    figure = Figure((1.9 * across + 0.5, 2 * down + 0.4), layout="constrained")
    for number, (name, answers) in enumerate(panels.items(), 1):
        pairs = pd.DataFrame({"said": predictions[:, answers].ravel(), "true": targets[:, answers].ravel()}).dropna()
        bins = pairs.groupby((pairs["said"] * BINS).clip(upper=BINS - 1).astype(int))
        means = bins.mean()
        axes = figure.add_subplot(down, across, number, xticks=[0, 1], yticks=[0, 1], aspect="equal")
        axes.plot([0, 1], [0, 1], color="0.8")
        axes.errorbar(means["said"], means["true"], bins["true"].sem(), marker="o", markersize=3)
        axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        axes.set_title(_text(name)[:28], fontsize=8)
    figure.supxlabel("predicted", fontsize="medium")
    figure.supylabel("true", fontsize="medium")
    return figure


def against_true(names: Sequence[str], targets: np.ndarray, predictions: np.ndarray) -> Figure:
    across = min(len(names), 3)
    down = -(-len(names) // across)
    figure = Figure((3.6 * across + 0.4, 3.6 * down), layout="constrained")
    for number, (name, true, said) in enumerate(zip(names, targets.T, predictions.T, strict=True), 1):
        axes = figure.add_subplot(down, across, number, xlabel=f"true {_text(name)}", ylabel="predicted", box_aspect=1)
        axes.plot(true, said, ".", alpha=float(np.clip(200 / len(true), 0.05, 0.6)), markeredgewidth=0)
        lows, highs = zip(axes.get_xlim(), axes.get_ylim(), strict=True)
        limits = min(lows), max(highs)
        axes.plot(limits, limits, color="0.7", zorder=0)
        axes.set(xlim=limits, ylim=limits)
    return figure


def confusion(classes: Sequence[str], counts: np.ndarray) -> Figure:
    """`counts` is (true class, predicted class)."""
    names = [_text(name) for name in classes]
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    inches = min(3.5 + 0.45 * len(names), 20)
    figure = Figure((inches, inches), layout="constrained")
    axes = figure.add_subplot(xlabel="predicted", ylabel="true")
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
    axes.set_yticks(range(len(names)), names)
    for row, column in np.argwhere(counts):
        colour = "white" if shares[row, column] > 0.5 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    return figure


def gallery(pictures: Sequence[np.ndarray], titles: Sequence[str], captions: Sequence[str]) -> Figure:
    """For a paper: 7 inches wide, with the text on the pictures."""
    across = min(len(pictures), math.ceil(1.2 * len(pictures) ** 0.5))
    down = -(-len(pictures) // across)
    figure, points = Figure((7, 7 * down / across)), min(36 / across, 9)
    for number, (picture, title, caption) in enumerate(zip(pictures, titles, captions, strict=True)):
        row, column = divmod(number, across)
        axes = figure.add_axes(((column + 0.005) / across, 1 - (row + 0.995) / down, 0.99 / across, 0.99 / down))
        axes.imshow(picture, interpolation="none")
        axes.set_axis_off()
        for text, height, side in ((title, 0.97, "top"), (textwrap.fill(caption, 26), 0.03, "bottom")):
            style: dict[str, Any] = {"color": "white", "size": points, "parse_math": False, "clip_on": True}
            axes.text(0.03, height, text, va=side, transform=axes.transAxes, **style)
    return figure


def samples(by_class: dict[str, list[np.ndarray]]) -> Figure:
    """One row of pictures for each class."""
    across = max(map(len, by_class.values()))
    figure = Figure((across + 3.2, len(by_class) + 0.2), layout="constrained")
    axes = figure.add_subplot(xlim=(0, across), ylim=(len(by_class), 0), xticks=[], frame_on=False)
    for row, images in enumerate(by_class.values()):
        for column, image in enumerate(images):
            axes.imshow(image, extent=(column, column + 0.97, row + 0.97, row))
    axes.set_yticks(np.arange(len(by_class)) + 0.5, [_text(name) for name in by_class])
    return figure
