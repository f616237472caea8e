"""Which of a trained model's answers a new question is about, by their names."""

import re

import numpy as np

from galaxyvote import filenames
from galaxyvote.tasks.tree import Tree

_DENIALS = {"no", "non", "not", "without"}
_VAGUE = ("no", "none", "other", "medium", "obvious", "dominant", "rounded")


def shared_answers(new: Tree, base: Tree) -> np.ndarray:
    """(base's answers, new answers): 1 where the new one is the base's, or a part of it."""
    shared = np.zeros((len(base.names), len(new.names)), np.float32)
    for column, name in enumerate(new.names):
        question = new.questions[new.question_of[column]]
        answer = name.removeprefix(f"{question.name}_")
        if (like := f"{question.name}_{question.starts_from.get(answer, answer)}") in base.names:
            shared[base.names.index(like), column] = 1
    whole_questions = new.totals(1 - shared.sum(axis=0)) == 0  # half a question's logits would mean nothing
    return shared * whole_questions


def named_answers(names: tuple[str, ...], base: Tree) -> np.ndarray:
    """(base's answers, names): 1 where a name, such as "barred", has the word for an answer; -1 if it denies it."""
    signs = np.zeros((len(base.names), len(names)), np.float32)
    for row, phrase in enumerate(_phrases(base)):
        for column, name in enumerate(names if phrase else ()):
            signs[row, column] = _sign(phrase, list(map(_stem, filenames.words(name.replace("edgeon", "edge on")))))
    return signs


def _phrases(base: Tree) -> list[list[str]]:
    """For each answer, the stems of what it is called; none, if that could mean anything."""
    names = [question.name if answer == "yes" else answer for question in base.questions for answer in question.answers]
    return [[] if name in _VAGUE or name.isdecimal() else list(map(_stem, filenames.words(name))) for name in names]


def _stem(word: str) -> str:
    """The same for bar and barred, or merger and merging."""
    return re.sub(r"(?<=...)(?:(?<=r)red|ing|ers?|ed|s|e)$", "", word)


def _sign(phrase: list[str], words: list[str]) -> int:
    for start in range(len(words)):
        first, *rest = words[start : start + len(phrase)]
        if rest == phrase[1:] and first in (phrase[0], f"un{phrase[0]}", f"non{phrase[0]}"):
            denied = first != phrase[0] or (start > 0 and words[start - 1] in _DENIALS) or words[-1] == "no"
            return -1 if denied else 1
    return 0
