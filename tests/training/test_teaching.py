import numpy as np
import pandas as pd
import pytest

import galaxyvote
from galaxyvote import GalaxyVoteError, checkpoint
from galaxyvote.errors import Interrupted
from galaxyvote.training.history import History
from tests.files import read, save
from tests.tiny import TINY

SMALL = {**TINY["equivariant"], "epochs": 3}


def ids_in(path):
    return set(pd.read_csv(path, dtype=str)["GalaxyID"])


def test_a_run_trains_its_own_teacher_and_never_learns_a_held_out_picture(votes, unseen, tmp_path, capfd):
    table = pd.read_csv(unseen / "solutions.csv")[:40]
    for name in table["GalaxyID"]:
        save(tmp_path / f"more/turned{name}.png", np.rot90(read(unseen / f"images/{name}.jpg", 64)))
    more = [votes, unseen, tmp_path / "more"]
    result = galaxyvote.train(data=unseen, labels=table, unlabelled=more, out=tmp_path, name="a", **SMALL)
    assert "Unlabelled: 200 more to train. The other 80 are among the labelled" in capfd.readouterr().err
    held_out = ids_in(result.logs / "validation_ids.csv")
    assert held_out == ids_in(tmp_path / "logs/a-teacher/validation_ids.csv") and len(held_out) == 10
    seen = set(checkpoint.read_training_set(result.checkpoint).ids)
    assert len(seen) == 230 and not any(name in other for name in held_out for other in seen)


def test_a_student_learns_its_teachers_answers_and_has_seen_its_galaxies(trained, model, votes, unseen, tmp_path):
    table = pd.read_csv(unseen / "solutions.csv")[:12]
    settings = {"data": unseen, "labels": table, "out": tmp_path, **SMALL, "epochs": 8}
    student = galaxyvote.train(unlabelled=unseen, teacher=trained("equivariant").checkpoint, **settings)
    alone = galaxyvote.train(**settings)

    def distance(run):
        answers = [it.predict(votes).filter(like="Class") for it in (galaxyvote.load(run.checkpoint), model)]
        return (answers[0] - answers[1]).abs().mean(axis=None)

    assert distance(student) < 0.7 * distance(alone)
    assert galaxyvote.load(student.checkpoint).evaluate(votes).seen == 90


def test_galaxies_that_a_teacher_saw_never_score(trained, votes, tmp_path):
    teacher = trained("equivariant")
    result = galaxyvote.train(
        data=votes, teacher=[teacher.checkpoint], out=tmp_path, **SMALL | {"epochs": 1, "seed": 1}
    )
    assert ids_in(result.logs / "validation_ids.csv") <= ids_in(teacher.logs / "validation_ids.csv")


def test_a_stopped_student_continues_to_the_same_weights(trained, votes, unseen, tmp_path, monkeypatch):
    base = trained("equivariant").checkpoint
    table = pd.DataFrame({"id": range(8_000_000, 8_000_040), "class": ["a", "b"] * 20})
    settings = {"labels": table, "unlabelled": unseen, "model": base, "epochs": 3, "name": "a"}
    whole, extend = galaxyvote.finetune(unseen, out=tmp_path / "whole", **settings), History.extend

    def stop_after_an_epoch(history, rows):
        extend(history, rows)
        if history.logs.name == "a":
            raise Interrupted(15)

    with monkeypatch.context() as patch, pytest.raises(Interrupted):
        patch.setattr(History, "extend", stop_after_an_epoch)
        galaxyvote.finetune(unseen, out=tmp_path, **settings)
    continued = galaxyvote.finetune(unseen, out=tmp_path, **settings)
    np.testing.assert_equal(*(checkpoint.read_weights(it.checkpoint) for it in (whole, continued)))


def test_a_teacher_of_other_questions_and_nothing_new_to_learn_are_refused(trained, votes, tmp_path):
    with pytest.raises(GalaxyVoteError, match="does not answer the questions"):
        galaxyvote.train(data=votes, teacher=trained("galaxy10").checkpoint, out=tmp_path)
    with pytest.raises(GalaxyVoteError, match="among the labelled"):
        galaxyvote.train(data=votes, unlabelled=votes, out=tmp_path)


def test_a_finished_run_on_the_labels_alone_is_the_teacher(votes, unseen, tmp_path, capfd):
    alone = galaxyvote.train(data=unseen, out=tmp_path / "a", **SMALL)
    galaxyvote.train(data=unseen, unlabelled=votes, out=tmp_path / "a", **SMALL)
    assert f"{alone.logs.name} has already finished" in capfd.readouterr().err

    galaxyvote.train(data=unseen, unlabelled=votes, out=tmp_path / "b", **SMALL)
    teacher = tmp_path / "b/checkpoints" / alone.checkpoint.name
    assert checkpoint.read_card(teacher).channels == checkpoint.read_card(alone.checkpoint).channels
