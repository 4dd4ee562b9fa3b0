"""A page shows before its scripts are in, and people do not wait for them."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from recognition import services
from recognition.models import Photo
from tests.recognition.toys import matcher  # noqa: F401
from tests.reconstruction.toys import built, noise, pipeline, write_turn  # noqa: F401

# ruff: noqa: F811 (the fixtures)

pytestmark = pytest.mark.usefixtures("matcher")


@contextmanager
def still_loading(tab, url):
    """Holds htmx back, and with it the modules, which run after it."""
    held, script = [], re.compile("htmx")
    tab.route(script, lambda route: held.append(route))
    with tab.expect_request(script):
        tab.goto(url, wait_until="commit")
    tab.wait_for_function("() => document.readyState === 'interactive'")
    yield
    held.pop().continue_()
    tab.unroute(script)


def test_a_turn_that_is_chosen_early_is_taken_once(tab, tmp_path):
    turn = shutil.make_archive(tmp_path / "Kia K9", "zip", write_turn(tmp_path / "turn"))
    with still_loading(tab, "/models/add/"):
        tab.get_by_label("Choose files").set_input_files(turn)
    expect(tab.get_by_label("Model", exact=True)).to_have_value("Kia K9")
    tab.get_by_role("button", name="Build", exact=True).click()
    expect(tab.locator("#uploads")).to_contain_text("Waiting for a worker")
    expect(tab.locator("#drafts li")).to_have_count(0)


def test_a_sheet_that_is_chosen_early_is_previewed(tab, tmp_path):
    services.add_photo("1.png", noise(0))
    (tmp_path / "labels.csv").write_text("photo,label\n1.png,other")
    with still_loading(tab, "/photos/import/"):
        tab.get_by_label("CSV file").set_input_files(tmp_path / "labels.csv")
    expect(tab.locator("#preview")).to_contain_text("1 photo matched.")


def test_a_search_that_is_typed_early_is_made(tab, built):
    built("Kia K9"), built("Omoda C5", seed=1)
    with still_loading(tab, "/models/"):
        tab.get_by_label("Search models").fill("kia")
    expect(tab.locator(".tile h3")).to_have_text(["Kia K9"])


def test_an_early_click_does_not_empty_the_bin_unasked(tab, admin):
    photo, _ = services.add_photo("1.png", noise(0))
    admin.post(f"{photo.get_absolute_url()}delete/")
    with still_loading(tab, "/bin/"), tab.expect_event("dialog") as question:
        tab.once("dialog", lambda asked: asked.dismiss())
        tab.get_by_role("button", name="Empty the bin").click()
    assert "for good" in question.value.message
    assert Photo.with_deleted.exists()
