"""galaxyvote in other people's processes and environments."""

import json
import os
import subprocess
import sys

from galaxyvote import checkpoint

WATCHED = """
import gc, sys, threading

def watch(event, arguments):
    if event in ("os.putenv", "os.unsetenv") and threading.active_count() > 1:
        print("The environment changed beside", threading.enumerate(), arguments[0])

sys.addaudithook(watch)
collector = gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()
import galaxyvote
votes, classes, model, out = sys.argv[1:]
{}
assert collector == (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())
left = [it for it in threading.enumerate() if not it.name.startswith("Dummy")]  # those are TensorFlow's, and idle
assert len(left) == 1, left
"""


def watched(program, *arguments, **environment):
    command = [sys.executable, "-c", WATCHED.format(program), *arguments]
    ran = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    assert (ran.returncode, ran.stdout) == (0, ""), ran.stderr


def test_predicting_changes_the_environment_beside_no_thread_even_from_a_notebook(trained, votes, classes, tmp_path):
    program = "galaxyvote.load(model).predict(votes)\ngalaxyvote.load(model).evaluate(classes)"
    arguments = (votes, classes, trained("galaxy10").checkpoint, tmp_path)
    watched(program, *arguments, MPLBACKEND="module://matplotlib_inline.backend_inline")


def test_nor_does_training_whatever_keras_json_says(votes, classes, tmp_path):
    (tmp_path / "keras.json").write_text(json.dumps({"image_data_format": "channels_first"}))
    program = """
assert galaxyvote.finetune(classes, model=model, out=out, epochs=1, folds=0).scores
import keras
assert keras.config.image_data_format() == "channels_first"
"""
    watched(program, votes, classes, checkpoint.SHIPPED, tmp_path, KERAS_HOME=str(tmp_path))
