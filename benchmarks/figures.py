"""The frame that the race's plots share."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure


def error_against(quantity: str) -> tuple[Figure, Axes]:
    figure = Figure((7.5, 4.2), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel=quantity, ylabel="test RMSE (lower is better)")
    axes.grid(color="0.92", which="both")
    return figure, axes
