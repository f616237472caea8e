"""What is predicted: a vote tree or a list of classes. Nothing here imports Keras."""

from dataclasses import asdict
from typing import Any

from galaxyvote.tasks.classes import Classes
from galaxyvote.tasks.galaxy_zoo import GALAXY_ZOO
from galaxyvote.tasks.tree import Question, VoteTree

__all__ = ["GALAXY_ZOO", "Classes", "Question", "Task", "VoteTree", "from_json", "to_json"]

Task = VoteTree | Classes


def to_json(task: Task) -> dict[str, Any]:
    return {"kind": "votes" if isinstance(task, VoteTree) else "classes", **asdict(task)}


def from_json(stored: dict[str, Any]) -> Task:
    if stored["kind"] == "classes":
        return Classes(tuple(stored["columns"]))
    questions = (Question(q["name"], tuple(q["answers"]), q["after"]) for q in stored["questions"])
    return VoteTree(tuple(questions), tuple(stored["columns"]))
