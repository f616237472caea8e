"""Rebuild the shipped model: rounds of large teachers complete the votes, and a small network learns from them."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from galaxyvote import checkpoint, progress
from galaxyvote.tasks import scores
from galaxyvote.training.teaching import TEACHERS_SHARE
from shipped_model.galaxies import Galaxies
from shipped_model.recipes import ROUNDS, STUDENT
from shipped_model.runs import Build


def student_targets(build: Build, jobs: int) -> np.ndarray:
    """The first round learns the known votes alone. Each later one has the rest from the round before."""
    galaxies = Galaxies.read(build.labelled, build.extra)
    targets = galaxies.votes
    for number, recipes in enumerate(ROUNDS, 1):
        names = [f"round{number}-teacher{index}" for index in range(1, len(recipes) + 1)]
        with ProcessPoolExecutor(jobs, get_context("spawn"), max_tasks_per_child=1) as pool:
            answers = np.mean(list(pool.map(build.teach, names, recipes, repeat(targets))), axis=0)
        rmse = scores.rmse(galaxies.votes[galaxies.validates], answers[galaxies.validates])
        progress.note(f"Round {number}: its teachers together have validation RMSE {rmse:.4f}.")
        targets = galaxies.completed(answers)
    return TEACHERS_SHARE * answers + (1 - TEACHERS_SHARE) * targets


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path, help="galaxies with all their votes")
    parser.add_argument("extra", type=Path, help="galaxies with classes.csv and five_questions.csv")
    parser.add_argument("fields", type=Path, help="pictures of stars and glare")
    parser.add_argument("--out", type=Path, default=Path("logs/shipped"))
    parser.add_argument("--jobs", type=int, default=1, help="teachers to train at once (default: 1)")
    given = vars(parser.parse_args())
    jobs = given.pop("jobs")
    build = Build(**given)
    checkpoint.compact(build.learn("student", STUDENT, student_targets(build, jobs)), checkpoint.SHIPPED)
