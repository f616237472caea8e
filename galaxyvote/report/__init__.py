"""Plots, and the HTML page that gathers them."""
