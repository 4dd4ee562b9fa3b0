import pytest
from playwright.sync_api import expect

from tests.browser.pages import assert_usable
from tests.recognition.studies.toys import bench, folder  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401


@pytest.fixture
def start(tab, folder, run_jobs):  # noqa: F811
    """Uploads a set with one wrong label. Call it with a link's name, to run that study."""
    (folder / "Kia K9/0-0.png").rename(folder / "Omoda C5/0-0.png")
    tab.goto("/studies/sets/")
    tab.set_input_files("#drop input[type=file]", folder)
    tab.get_by_role("button", name="Upload and label").click()
    tab.get_by_role("link", name="28", exact=True).wait_for()

    def study(link):
        tab.get_by_role("link", name=link, exact=True).click()
        tab.get_by_role("button", name="Start").click()
        tab.get_by_text("Under way").wait_for()
        assert [job.error for job in run_jobs()] == [""]
        tab.get_by_role("region", name="Confusion matrix").wait_for()

    return study


def test_an_evaluation_leads_from_a_folder_to_the_photos_in_a_cell(tab, start):
    start("Evaluate")
    assert_usable(tab)
    cell = tab.get_by_title("1 of 8 labelled Omoda C5 were answered Kia K9")
    tab.check("[name=shares]")
    expect(cell).to_contain_text("%")
    tab.fill("#recall", "30")
    refused = tab.get_by_title("labelled Kia K9 were answered other")
    refused.wait_for()
    tab.check("[name=own]")
    refused.wait_for(state="detached")
    cell.click()
    tab.get_by_role("heading", name="Labelled Omoda C5 · Answered Kia K9").wait_for()
    assert tab.locator(".exhibit svg:has(use)").count() == 2
    assert_usable(tab)


@pytest.mark.slow
def test_a_training_is_activated_and_every_other_study_page_is_usable(tab, start, run_jobs):
    assert_usable(tab)
    start("Train")
    training = tab.url
    tab.get_by_role("button", name="Make it active").click()
    tab.get_by_role("button", name="Roll back").wait_for()
    pages = [training, f"{training}models/1/", f"{training}compare/?against=combined_3d"]
    for page in [*pages, "/studies/", "/studies/new/evaluation/", "/studies/new/keypoints/"]:
        tab.goto(page)
        assert_usable(tab)
    for box in tab.locator("[name=pairs]").all():
        box.set_checked(box.input_value() == "BRISK/ORB")
    tab.get_by_role("button", name="Start").click()
    tab.get_by_text("Under way").wait_for()
    assert_usable(tab)
    run_jobs()
    tab.get_by_role("region", name="Confusion matrix").wait_for()
    assert_usable(tab)
