"""The real command, in headless Chromium."""

import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from care_etl.store.keys import Keys

MARKUP = "<img src=x onerror=\"document.title='ran'\"> <b>bold</b>"
PATIENCE = 300_000  # milliseconds, for a busy machine
NOTES = {
    "labels": "😀 Has hypertension.\r\nHas the usual thing.",
    "relations": "Has hypertension.\n\nTakes metformin.",
    "identifiers": "😀 Has asthma, says the teapot.",
    "markup": f"Has gout {MARKUP}",
}


@pytest.fixture(scope="module")
def served(make_site):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium, which .ci/chromium installs")
    site = make_site()
    site.load(*({"note_id": name, "patient_id": name, "text": text} for name, text in NOTES.items()))
    command = [sys.executable, "-m", "care_etl", "review", "--home", site.root, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            site.address = re.search(r"http://127\.0\.0\.1:\d+/\S+", server.stdout.readline())[0]
            expect.set_options(timeout=PATIENCE)
            yield site, playwright.chromium.launch(executable_path=chromium)
        finally:
            server.terminate()


@pytest.fixture
def visit(served):
    site, browser = served
    page, faults, keys = browser.new_page(), [], Keys.of(site.home)
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(site.address) or faults.append(request.url))

    def visit(path, name=""):
        patient = f"patients/{keys.patient(name)}"
        paths = {"patient": patient, "note": f"{patient}/notes/{keys.note('default', name)}"}
        page.goto(f"{site.address}#/{paths.get(path, path)}")
        page.wait_for_selector(".page")
        return page

    yield visit
    expect(page.locator("#alert")).to_be_hidden()
    page.close()
    assert not faults


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def drag_over(page, words):
    find = """words => {
        const pieces = [...document.querySelectorAll(".sheet [data-start]")];
        const { firstChild } = pieces.find(e => e.textContent.includes(words));
        const range = new Range();
        range.setStart(firstChild, firstChild.data.indexOf(words));
        range.setEnd(firstChild, firstChild.data.indexOf(words) + words.length);
        return range.getBoundingClientRect().toJSON();
    }"""
    box = page.evaluate(find, words)
    page.mouse.move(box["left"] + 1, box["top"] + 5)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, box["top"] + 5)
    page.mouse.up()


def test_correct_a_label_see_the_list_change_and_retrain(visit):
    page = visit("note", "labels")
    active = page.locator("[data-group=Active] .code")
    drag_over(page, "sual thi")
    press(page, "1 p")
    page.locator("[data-key=c]").click()
    page.get_by_label("Code or words").fill("J45.909")
    press(page, "Enter")
    expect(page.locator("mark[data-caption='J45.909']")).to_have_text("usual thing")
    expect(active.filter(has_text="J45.909")).to_be_visible()

    page.locator(".sheet mark", has_text="hypertension").click()
    press(page, "a")
    expect(active).to_have_text(["J45.909"])
    press(page, "z")
    expect(active).to_have_count(2)

    page.get_by_role("link", name="Retrain").click()
    page.get_by_role("button", name="Retrain").click()
    expect(page.locator(".model h2")).to_have_text("Site model 1in use")
    expect(page.get_by_role("row", name="identifier recall").last).to_be_visible()
    page.get_by_role("button", name="Roll back").click()
    expect(page.get_by_text("The shipped model is in use")).to_be_visible()


def test_draw_and_remove_a_relation_by_keyboard(visit):
    page = visit("note", "relations")
    press(page, "e")
    page.wait_for_selector(".sheet[data-layer=relations]")
    press(page, "j Enter j Enter 1")
    expect(page.locator(".arrows text").first).to_have_text("treats")
    expect(page.locator("aside .frame")).to_contain_text("metformin")
    press(page, "Escape")
    page.locator(".arrows text").first.click()
    press(page, "Delete")
    expect(page.locator(".arrows text")).to_have_count(0)


def test_mark_an_identifier_by_keyboard(visit):
    page = visit("note", "identifiers")
    press(page, "q")
    page.wait_for_selector(".sheet[data-layer=identifiers]")
    press(page, "ArrowLeft ArrowLeft 1")
    expect(page.locator("mark[data-label=patient]")).to_have_text("teapot")
    press(page, "w")
    expect(page.locator(".sheet")).to_contain_text("says the [PATIENT].")


def test_a_note_is_text_and_never_markup(visit):
    page = visit("patient", "markup")
    expect(page.locator(".evidence mark")).to_have_text("gout")
    page.locator(".evidence").click()
    expect(page.locator(".palette .chosen")).to_have_text("gout")
    press(page, "q")
    expect(page.locator(".sheet[data-layer=identifiers]")).to_contain_text(MARKUP)
    assert page.locator("main img, main b").count() == 0


def test_work_through_the_queue_and_come_back(visit):
    page = visit("queue")
    count = page.locator(".upcoming").count()
    for done, key in enumerate("as", 1):
        press(page, key)
        expect(page.locator(".upcoming")).to_have_count(count - done)
    expect(page.locator("#status")).to_have_text("Saved")
    page.reload()
    expect(page.locator(".upcoming")).to_have_count(count - 2)
    page.get_by_role("button", name="Bring back 1 skipped").click()
    expect(page.locator(".upcoming")).to_have_count(count - 1)
