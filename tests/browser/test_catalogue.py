"""Finding, arranging, renaming, merging, archiving and deleting models."""

import pytest
from playwright.sync_api import expect

from carsite.dashboard.editing import edit_some
from recognition import services as photos
from reconstruction import services
from reconstruction.geometry.sources import SourceFile
from reconstruction.models import Build, CarModel
from tests.browser.pages import assert_usable
from tests.browser.test_uploads import button
from tests.dashboard.test_bin import stored_files
from tests.recognition.toys import matcher, recognised  # noqa: F401
from tests.reconstruction.toys import built, noise, pipeline  # noqa: F401

# ruff: noqa: F811 (the fixtures)


@pytest.fixture
def model(tab, built, recognised):
    model = built("Kia K9").car_model
    built("Omoda C5 SUV", seed=1)
    photos.set_label(recognised(), model.name)
    photos.set_label(recognised(1, "missed.png", probabilities={}), model.name)
    return model


def test_the_list_is_searched_filtered_and_sorted(tab, model):
    names = tab.locator(".tile h3")
    tab.goto("/models/")
    assert_usable(tab)
    tab.get_by_label("Order").select_option("Newest first")
    expect(names).to_have_text(["Omoda C5 SUV", "Kia K9"])
    tab.get_by_label("Body style").select_option("SUV")
    expect(names).to_have_text(["Omoda C5 SUV"])
    tab.reload()
    expect(names).to_have_text(["Omoda C5 SUV"])
    tab.get_by_label("Body style").select_option("Any body")
    tab.get_by_label("Search models").fill("kia")
    expect(names).to_have_text(["Kia K9"])

    tab.get_by_role("link", name="50% right").click()
    expect(tab.locator("#matching")).to_have_text("1")


def test_a_rename_survives_a_conflict_and_is_undone(tab, model):
    tab.goto(f"/models/{model.pk}/edit/")
    tab.get_by_label("Name").fill("Kia Quoris")
    edit_some(model, {"name": "Kia K900"})
    button(tab, "Save").click()
    expect(tab.get_by_text("Another curator changed the name to “Kia K900”")).to_be_visible()
    expect(tab.get_by_label("Name")).to_have_value("Kia Quoris")
    assert_usable(tab)

    button(tab, "Save").click()
    expect(tab.locator("h1")).to_have_text("Models / Kia Quoris")
    tab.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(tab.locator("h1")).to_have_text("Models / Kia K900")


def test_a_merge_is_shown_done_and_undone(tab, model):
    tab.goto(f"/models/{model.pk}/merge/")
    tab.get_by_label("Into the model that stays").fill("omoda c5 suv")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("1 sequence and 2 labels will move")).to_be_visible()
    assert_usable(tab)
    button(tab, "Merge").click()
    expect(tab.get_by_role("link", name="Sequence 2")).to_be_visible()

    tab.goto("/bin/")
    assert_usable(tab)
    button(tab, "Undo the merge").click()
    expect(tab.get_by_text("The bin is empty")).to_be_visible()
    assert model.labelled.count() == 2


def test_a_model_is_archived_deleted_and_purged(tab, built, data_dir):
    tab.goto(built().get_absolute_url())
    button(tab, "Archive").click()
    expect(tab.get_by_text("This model is archived")).to_be_visible()
    assert not Build.objects.serving()
    assert_usable(tab)
    button(tab, "Bring it back").click()
    button(tab, "Delete").click()
    expect(tab.get_by_text("No models yet")).to_be_visible()
    button(tab, "Undo").click()
    expect(tab.locator("h1")).to_have_text("Models / Kia K9")
    assert Build.objects.serving()

    button(tab, "Delete").click()
    tab.get_by_role("link", name="Bin", exact=True).click()
    tab.once("dialog", lambda question: question.accept())
    button(tab, "Empty the bin").click()
    expect(tab.get_by_text("The bin is empty")).to_be_visible()
    assert (stored_files(data_dir), CarModel.with_deleted.count()) == ([], 0)


def test_frames_are_arranged_by_pointer_and_keyboard(tab, pipeline, run_jobs):
    frames = [SourceFile(f"{n}.png", noise(n)) for n in range(1, 10)]
    sequence = services.add_sequence(services.model_named("Kia K9"), "turn", frames)
    tab.goto(sequence.get_absolute_url())
    tab.get_by_role("link", name="Arrange and build them").click()
    tab.wait_for_load_state()
    pictures = tab.locator("#frames .picture")

    def press(*keys):
        for key in keys:
            tab.keyboard.press(key)

    def expect_order(digits):
        expect(tab.locator("#frames .clipped")).to_have_text([f"{n}.png" for n in digits])

    pictures.nth(0).drag_to(pictures.nth(2))
    expect_order("231456789")
    press("End", "Shift+Home", "Shift+ArrowRight")
    expect_order("293145678")
    press("ArrowRight", "x", "ArrowRight", "x")
    expect(tab.locator("#kept")).to_have_text("7 of 9 frames kept. A build needs 8.")
    expect(button(tab, "Build")).to_be_disabled()
    button(tab, "Sort by name").click()
    expect_order("123456789")
    press("z", "z")
    assert_usable(tab)
    button(tab, "Build").click()

    expect(tab.get_by_text("Arranged 8 frames of Kia K9.")).to_be_visible()
    run_jobs()
    assert pipeline.names == [f"{n}.png" for n in "29145678"]
