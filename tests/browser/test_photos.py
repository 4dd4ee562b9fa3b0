"""A curator's work on photos, flow by flow."""

from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from carsite.vision.progress import silent
from recognition import prints, services
from recognition.models import Photo
from tests.browser.pages import assert_usable
from tests.recognition.toys import looks_of, matcher, picture_of, recognised, zipped  # noqa: F401
from tests.reconstruction.toys import built, noise, pipeline  # noqa: F401


@pytest.fixture(autouse=True)
def models(tab, built, matcher):  # noqa: F811
    built("Kia K9"), built("Omoda C5")


@pytest.fixture
def photos(recognised):  # noqa: F811
    return [
        recognised(0, "sure.png", {"Kia K9": 0.99}),
        recognised(1, "torn.png", {"Kia K9": 0.9, "Omoda C5": 0.88}),
        recognised(2, "faint.png", {"Omoda C5": 0.4}),
    ]


def labels():
    return [photo.label for photo in Photo.objects.order_by("pk")]


def shows(tab, text):
    expect(tab.locator("main")).to_contain_text(text)


def keys(tab, *pressed):
    """The last one leads to another page."""
    with tab.expect_navigation():
        for key in pressed:
            tab.keyboard.press(key) if key[0].isupper() else tab.keyboard.type(key)


def click(tab, name, role="button"):
    with tab.expect_navigation():
        tab.get_by_role(role, name=name, exact=True).first.click()


def test_photos_are_labelled_filtered_moved_exported_and_deleted_in_bulk(tab, photos):
    tab.goto("/photos/")
    tab.locator(".pick input").first.check()
    tab.locator(".pick a").nth(1).click(modifiers=["Shift"])
    keys(tab, "l", "other", "Enter")
    assert labels() == [None, "other", "other"]

    keys(tab, "a", "t", "train", "Enter")
    with tab.expect_navigation():
        tab.get_by_label("Set", exact=True).select_option(label="train")
    tab.keyboard.press("f")
    tab.get_by_label("Error").select_option("wrong")
    click(tab, "Filter")
    expect(tab.locator(".pick")).to_have_count(1)
    tab.keyboard.press("a")
    assert_usable(tab)
    keys(tab, "t", "test", "Enter")
    shows(tab, "Moved 1 photo from train to test.")

    click(tab, "Clear", "link")
    with tab.expect_navigation():
        tab.get_by_label("Set", exact=True).select_option(label="train")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Export zip").click()
    names = ZipFile(download.value.path()).namelist()
    assert names == ["other/faint.png", "No label/sure.png", "photos.csv"]

    tab.keyboard.press("a")
    click(tab, "Delete")
    assert labels() == ["other"]
    keys(tab, "z")
    expect(tab.locator(".pick")).to_have_count(2)


def test_a_zip_is_unpacked_and_labelled_by_its_folders_and_by_a_sheet(tab, run_jobs, tmp_path):
    members = {"kia k9/1.png": noise(0), "Fiat/2.png": noise(1), "Fiat/3.png": b""}
    (tmp_path / "cars.zip").write_bytes(zipped(members))
    (tmp_path / "labels.csv").write_text("Our cars\nFile name;Label\n2; OTHER\n", "utf-8-sig")
    tab.goto("/photos/")
    tab.get_by_label("Choose photos").set_input_files(tmp_path / "cars.zip")
    shows(tab, "Unpacking cars.zip")
    run_jobs()
    shows(tab, "cars.zip gave 2 photos. 1 file was left out.")

    click(tab, "Label them by folder name", "link")
    shows(tab, "No model is named “Fiat”")
    assert_usable(tab)
    click(tab, "Apply")
    assert labels() == [None, "Kia K9"]

    click(tab, "Import labels", "link")
    tab.get_by_label("CSV file").set_input_files(tmp_path / "labels.csv")
    shows(tab, "1 photo matched.")
    click(tab, "Apply")
    assert labels() == ["other", "Kia K9"]


def test_the_review_queue_is_worked_by_keyboard_beside_another_curator(tab, photos):
    tab.goto("/photos/review/")
    assert_usable(tab)
    keys(tab, "2")
    shows(tab, "Labelled torn.png as Omoda C5")
    keys(tab, "z")
    keys(tab, "ArrowRight")
    services.set_label(photos[2], "Kia K9")
    keys(tab, "0")
    shows(tab, "Someone labelled faint.png as Kia K9 meanwhile")
    keys(tab, "l", "other", "Enter")
    shows(tab, "Nothing left to review")
    assert labels() == ["other", None, "Kia K9"]


def test_a_photo_s_page_shows_the_evidence_and_takes_corrections(tab, photos, run_jobs):
    tab.goto("/photos/?answer=Kia+K9")
    with tab.expect_navigation():
        tab.locator(".pick a").first.click()
    expect(tab.get_by_title("The nearest frame")).to_have_count(2)
    expect(tab.get_by_role("link", name="Align by hand")).to_be_visible()
    expect(tab.locator("#photo .fit-good")).to_be_attached()
    edges = tab.locator("#photo .edges image")
    expect(edges).to_be_hidden()
    tab.keyboard.press("e")
    expect(edges).to_be_visible()
    assert_usable(tab)

    keys(tab, "y")
    keys(tab, "ArrowRight")
    assert labels() == [None, "Kia K9", None]
    tab.keyboard.press("b")
    area = tab.locator("#photo").bounding_box()
    corners = [{"x": share * area["width"], "y": share * area["height"]} for share in (0.2, 0.8)]
    with tab.expect_navigation():
        photo = tab.locator("#photo")
        photo.drag_to(photo, source_position=corners[0], target_position=corners[1])
    run_jobs()
    shows(tab, "in a drawn box")
    assert photos[0].drawn_boxes.exists()


def test_conflicting_copies_are_settled(tab):
    for seed, kind, label in [(0, "PNG", "other"), (0, "JPEG", "Kia K9"), (1, "PNG", "other")]:
        services.set_label(services.add_photo("car", picture_of(seed, kind=kind))[0], label)
    prints.compare(silent)
    tab.goto("/photos/")
    shows(tab, "1 conflict")
    keys(tab, "d")
    assert_usable(tab)
    keys(tab, "1")
    assert labels() == ["Kia K9", "Kia K9", "other"]
    click(tab, "Keep only this")
    shows(tab, "No near-duplicates found")
    assert labels() == ["Kia K9", "other"]


def test_other_cars_are_clustered_and_opened_in_the_grid(tab, matcher, recognised, run_jobs):  # noqa: F811
    for seed, model in enumerate([1, 1, 1, 2]):
        matcher.appearance = looks_of(model, seed)
        recognised(seed, probabilities={"Omoda C5": 0.2})
    tab.goto("/photos/")
    keys(tab, "u")
    click(tab, "Cluster them")
    run_jobs()
    shows(tab, "Nearest model: Omoda C5")
    assert_usable(tab)
    click(tab, "3 photos", "link")
    expect(tab.locator(".pick")).to_have_count(3)


def test_folders_become_listings_whose_claims_are_checked(tab, run_jobs, tmp_path):
    for seed, name in enumerate(["A/1.png", "A/2.png", "B/1.png"]):
        (tmp_path / "lot" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "lot" / name).write_bytes(noise(seed))
    (tmp_path / "claims.csv").write_text("listing;model\nA;kia k9\nB;Omoda C5")
    tab.goto("/listings/")
    tab.get_by_label("Choose a folder").set_input_files(tmp_path / "lot")
    shows(tab, "0 of 2 usable"), shows(tab, "0 of 1 usable")
    click(tab, "Import a CSV", "link")
    tab.get_by_label("CSV file").set_input_files(tmp_path / "claims.csv")
    click(tab, "Apply")
    run_jobs()
    shows(tab, "Claim fails")
    assert_usable(tab)

    click(tab, "lot/A", "link")
    shows(tab, "Claim holds.")
    assert_usable(tab)
