"""Votes in a few plain words.

A question's `words` give the text for each answer that a majority chose, and for `otherwise`. In that text,
{name} stands for the words of a later question. A description joins those of the questions that all are asked.
"""

import re

import numpy as np

from galaxyvote.tasks.tree import Tree

MAJORITY = 0.5


def describe(tree: Tree, fractions: np.ndarray) -> list[str]:
    """For each row of (n, answers) per-question fractions; "" where they are NaN."""
    questions = {question.name: question for question in tree.questions}

    def words(name: str, chosen: set[str]) -> str:
        if name not in questions:  # a tree may have only some of its campaign's questions
            return ""
        question = questions[name]
        answer = next((answer for answer in question.answers if f"{name}_{answer}" in chosen), None)
        text = question.words.get(answer or "otherwise", question.words.get("otherwise", ""))
        return re.sub(r"\{(.+?)\}", lambda match: words(match[1], chosen), text)

    def description(majorities: np.ndarray) -> str:
        chosen = {tree.names[answer] for answer in np.flatnonzero(majorities)}
        return "".join(words(question.name, chosen) for question in tree.questions if question.after is None)

    patterns, pattern_of = np.unique(np.packbits(fractions > MAJORITY, axis=1), axis=0, return_inverse=True)
    texts = np.array([description(np.unpackbits(pattern)).removeprefix(", ") for pattern in patterns], object)
    return np.where(np.isnan(fractions).all(axis=1), "", texts[pattern_of.ravel()]).tolist()
