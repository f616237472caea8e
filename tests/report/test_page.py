import os
import re
import shutil
import subprocess

import pytest

NAME = "<b onclick=x>bold"


@pytest.fixture
def page(trained, copied, tmp_path, command):
    """Two runs, and a catalogue of one galaxy with markup for a name."""
    picture = (copied / "images/9000000.jpg").rename(copied / f"{NAME}.jpg")
    votes, classifier = trained("equivariant"), trained("galaxy10")
    command("predict", picture, "--model", votes.checkpoint, "--catalogue", "-o", tmp_path / "one.fits")
    status, _, message = command(
        "report", votes.logs, classifier.checkpoint, tmp_path / "one.fits", "-o", tmp_path / "r.html"
    )
    assert status == 0, message
    return tmp_path / "r.html"


def test_the_page_is_self_contained_and_keeps_names_as_text(page):
    html = page.read_text()
    assert all(
        title in html for title in ("Learning curves", "Calibration", "Confusion matrix", "Least certain", "Worst")
    )
    assert {source[:10] for source in re.findall(r'(?:src|href)="([^"]*)', html)} == {"data:image"}
    assert NAME not in html and "&lt;b onclick=x&gt;bold" in html


def test_a_table_is_scored_against_the_labels_beside_its_pictures(model, trained, votes, tmp_path, command):
    command("predict", votes, "--model", trained("equivariant").checkpoint, "--catalogue", "-o", tmp_path / "a.csv")
    report = ["report", tmp_path / "a.csv", "--images", votes, "-o", tmp_path / "r.html"]
    command(*report, "--model", trained("equivariant").checkpoint)
    page = (tmp_path / "r.html").read_text()
    assert f"RMSE {model.evaluate(votes).score}</b> on 30" in page and "90 galaxies were in the model" in page


@pytest.mark.parametrize("form", [[], ["--catalogue"]])
def test_a_table_is_scored_only_once_its_model_is_known(form, trained, votes, tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command("predict", votes, "--model", trained("equivariant").checkpoint, *form, "-o", "a.csv")
    status, _, message = command("report", "a.csv", "--images", votes)
    assert status == 0 and "--model" in message and "RMSE" not in (tmp_path / "report.html").read_text()
    (tmp_path / "checkpoints").mkdir()
    shutil.copy(trained("equivariant").checkpoint, "checkpoints")
    command("report", "a.csv", "--images", votes)
    assert "</b> on 30 labelled" in (tmp_path / "report.html").read_text()


def test_folders_among_the_pictures_are_not_taken_for_labels(trained, classes, tmp_path, command):
    command("predict", classes, "--model", trained("equivariant").checkpoint, "-o", tmp_path / "a.csv")
    status, _, message = command("report", tmp_path / "a.csv", "--images", classes, "-o", tmp_path / "r.html")
    assert status == 0 and "classes" not in message.replace(str(classes), "")
    assert (tmp_path / "r.html").read_text().count("data:image/jpeg") == 28


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")
def test_chromium_decodes_every_picture(page, tmp_path):
    count = "[...document.images].filter(image => image.naturalWidth).length"
    html = page.read_text()
    page.write_text(f"{html}<script>onload = () => document.title = 'decoded ' + {count}</script>")
    flags = ["--headless", "--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-first-run", f"--user-data-dir={tmp_path / 'profile'}", *["--no-sandbox"] * (os.geteuid() == 0)]
    shown = subprocess.run(
        ["chromium", *flags, "--dump-dom", page.as_uri()], capture_output=True, text=True, timeout=120
    )
    assert f"<title>decoded {html.count('<img')}</title>" in shown.stdout
