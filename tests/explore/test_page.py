"""The page, in a real browser."""

import shutil
import threading

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from werkzeug.serving import make_server

from tests.explore.conftest import MARKUP

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no Chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture
def served(app):
    server = make_server("127.0.0.1", 0, app, threaded=True)
    threading.Thread(target=server.serve_forever).start()
    yield server
    server.shutdown()


@pytest.fixture
def page(served):
    faults, home = [], f"http://127.0.0.1:{served.port}/"
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet).new_page()
        for event in ("pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: home in request.url or faults.append(request.url))
        page.goto(f"{home}?token=secret")
        expect(page.locator("#total")).to_have_text("121 of 121 galaxies")
        yield page
    assert not faults


def cut(page, column, low):
    page.select_option("#add-cut", column)
    page.get_by_label(f"{column}, low").fill(str(low))
    page.keyboard.press("Enter")


def test_filter_sort_open_search_save_and_reload(page, unseen, tmp_path):
    cards = page.locator(".card")
    expect(cards.first).to_contain_text(MARKUP)
    cut(page, "z", 500)
    expect(page.locator("#empty")).to_have_text("No galaxy passes these filters.")
    page.get_by_label("z, low").fill("60")
    page.select_option("#add-cut", MARKUP)
    page.get_by_role("checkbox").first.click()
    page.select_option("#column", "z")
    expect(page.locator("#total")).to_have_text("20 of 121 galaxies")
    expect(cards.first).to_contain_text("8000117")

    page.reload()
    expect(cards).to_have_count(20)
    with page.expect_download() as download:
        page.select_option("#save", "csv")
    assert pd.read_csv(download.value.path())["z"].tolist() == list(range(117, 59, -3))
    with page.expect_download() as download:
        page.select_option("#save", "pdf")
    assert download.value.path().read_bytes().startswith(b"%PDF")

    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(page.locator("#galaxy")).to_contain_text("8000114")
    expect(page.locator(".neighbours img")).to_have_count(8)
    page.locator(".answer[value=shape_featured]").click()
    expect(page.locator("#evidence img")).to_have_js_property("naturalWidth", 384)
    page.keyboard.press("s")
    expect(cards.first).to_contain_text("8000114")
    page.locator("#examples img").click()
    page.set_input_files("#upload", unseen / "images/8000063.jpg")
    expect(cards.first).to_contain_text("8000063")


def test_label_undo_rank_reload_and_lose_the_connection(page, served, tmp_path):
    def stored():
        return pd.read_csv(tmp_path / "labels.csv").set_index("GalaxyID")["class"].to_dict()

    page.fill("#class-name", "ring")
    page.keyboard.press("Enter")
    expect(page.locator("#classes")).to_contain_text("other")
    for key in "1212z":
        page.keyboard.press(key)
    page.locator(".card").nth(5).hover()
    page.locator(".card").nth(5).get_by_role("button", name="ring").click()
    expect(page.locator(".card").nth(5).locator(".label")).to_have_text("ring")
    assert stored() == {MARKUP: "ring", "8000001": "other", "8000002": "ring", "8000005": "ring"}

    page.reload()
    expect(page.locator(".tag.label")).to_have_text(["ring", "other", "ring", "ring"])
    page.keyboard.press("z")
    page.keyboard.press("r")
    expect(page.locator("#total")).to_have_text("118 of 121 galaxies to label")
    expect(page.locator(".card").nth(5)).to_contain_text("random")
    for key in "2" * 10:
        page.keyboard.press(key)
    expect(page.locator("#total")).to_have_text("108 of 121 galaxies to label")
    expect(page.locator("#estimates")).to_contain_text("are ring")

    served.shutdown()
    served.server_close()
    page.keyboard.press("1")
    expect(page.locator("#notice")).to_contain_text("connection to galaxyvote is lost")
    expect(page.locator(".tag.label")).to_have_count(0)
    assert len(stored()) == 13
