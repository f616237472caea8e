"""Joining a table or class folders to a source. Where two readings fit, it stops and names the option that chooses."""

from galaxyvote.labels.dataset import Dataset, LabelOptions, NoLabels
from galaxyvote.labels.finding import find, label

__all__ = ["Dataset", "LabelOptions", "NoLabels", "find", "label"]
