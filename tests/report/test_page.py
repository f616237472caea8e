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
    command("report", tmp_path / "a.csv", "--images", votes, "-o", tmp_path / "r.html")
    assert f"RMSE {model.evaluate(votes).score}" in (tmp_path / "r.html").read_text()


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
