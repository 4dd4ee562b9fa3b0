"""Files on their way up: dropped, interrupted, resumed, previewed and cancelled."""

import shutil
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from carsite.accounts.models import Role
from carsite.jobs.models import Job
from recognition.models import Photo
from reconstruction.models import Sequence, Upload, UploadPart
from reconstruction.web import PAGE_SIZE
from tests.browser.pages import assert_usable
from tests.conftest import signed_in
from tests.dashboard.test_bin import stored_files
from tests.recognition.toys import matcher  # noqa: F401
from tests.reconstruction.toys import built, noise, pipeline, write_turn, write_video  # noqa: F401

pytestmark = pytest.mark.usefixtures("pipeline", "matcher")

PARTS, PHOTOS, SETS = "**/uploads/*/files/", "**/photos/add/", "**/sets/add/"
LONG_MS = 900_000
DROP = """(files) => {
  const dataTransfer = new DataTransfer();
  for (const [name, text] of files) {
    dataTransfer.items.add(new File([Uint8Array.from(atob(text), (c) => c.charCodeAt(0))], name));
  }
  document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


class Line:
    """Lets some requests through and holds the rest, as a slow connection does."""

    def __init__(self, tab, pattern, passing):
        self.passing, self.passed = passing, 0
        tab.route(pattern, self._carry)

    def _carry(self, route):
        if self.passed < self.passing:
            self.passed += 1
            route.continue_()


def drop_photos(tab, count):
    tab.evaluate(DROP, [(f"{n}.png", b64encode(noise(n)).decode()) for n in range(count)])


def choose_turn(tab, folder):
    tab.goto("/models/add/")
    tab.get_by_label("Choose a folder").set_input_files(folder)


def button(tab, name):
    return tab.get_by_role("button", name=name, exact=True)


def test_a_turn_carries_on_after_a_reload(tab, tmp_path, run_jobs):
    line = Line(tab, PARTS, passing=3)
    choose_turn(tab, write_turn(tmp_path / "turn"))
    tab.get_by_label("Model", exact=True).fill("Kia K9")
    assert_usable(tab)
    button(tab, "Build").click()
    expect(tab.locator("#drafts output")).to_have_text("Sent 3 of 8 files")

    line.passing = 100
    tab.reload()

    expect(tab.locator("#uploads")).to_contain_text("Waiting for a worker")
    assert (line.passed, Upload.objects.count()) == (8, 1)
    run_jobs()
    assert Sequence.objects.get(car_model__name="Kia K9").build.views.count() == 8
    expect(tab.locator("#uploads")).to_contain_text("Built")


def test_a_cancelled_turn_leaves_nothing_here_or_there(tab, tmp_path, data_dir):
    Line(tab, PARTS, passing=3)
    choose_turn(tab, write_turn(tmp_path / "Kia K9"))
    button(tab, "Build").click()
    expect(tab.locator("#drafts output")).to_have_text("Sent 3 of 8 files")
    with tab.expect_response("**/discard/"):
        button(tab, "Cancel").click()
    assert (stored_files(data_dir), UploadPart.objects.count()) == ([], 0)
    assert tab.evaluate(waiting_in(tab)) == 0


def waiting_in(tab):
    outbox = tab.locator("script[src*=site]").get_attribute("src").replace("site", "outbox")
    return f"async () => (await (await import('{outbox}')).waiting()).length"


@pytest.mark.parametrize("kind", ["folder", pytest.param("zip", marks=pytest.mark.slow), "video"])
def test_frames_are_shown_before_the_build(tab, tmp_path, run_jobs, kind):
    turn = write_turn(tmp_path / "Kia K9")
    tab.goto("/models/add/")
    if kind == "folder":
        tab.get_by_label("Choose a folder").set_input_files(turn)
    elif kind == "zip":
        tab.get_by_label("Choose files").set_input_files(shutil.make_archive(turn, "zip", turn))
    else:
        tab.get_by_label("Choose files").set_input_files(write_video(turn.with_suffix(".mp4")))
    button(tab, "Preview frames").click()
    expect(tab.locator("#uploads")).to_contain_text("Waiting for a worker")

    assert len(run_jobs()) == 1  # the unpacking, and no build
    expect(tab.locator("#frames li")).to_have_count(8)
    button(tab, "Build").click()
    expect(tab.get_by_role("heading", name="Building")).to_be_visible()


def test_photos_carry_on_after_a_reload_for_their_owner_alone(tab, built):  # noqa: F811
    built()
    line = Line(tab, PHOTOS, passing=4)
    tab.goto("/photos/")
    drop_photos(tab, 9)
    expect(tab.locator("#sending output")).to_have_text("Sent 4 of 9 files")
    expect(tab.locator("#sending .promise")).to_be_visible()
    assert_usable(tab)

    own = tab.context.cookies()
    colleague = signed_in(Role.ADMIN).cookies
    tab.context.add_cookies(
        [
            each | {"value": colleague[each["name"]].value}
            for each in own
            if each["name"] in colleague
        ]
    )
    tab.reload()
    assert tab.evaluate(waiting_in(tab)) == 0

    line.passing = 100
    tab.context.add_cookies(own)
    tab.reload()
    expect(tab.locator("#matching")).to_have_text("9")
    assert line.passed == 9
    assert (
        Job.objects.filter(queue="batch").exclude(batch="").values("batch").distinct().count() == 1
    )


def test_a_photo_set_shows_how_its_subfolders_matched_and_waits_for_a_yes(tab, built, tmp_path):  # noqa: F811
    name = built().car_model.name
    for n, folder in enumerate([name.upper(), "<b>Tractor"]):
        (tmp_path / "trial" / folder).mkdir(parents=True)
        (tmp_path / "trial" / folder / "1.png").write_bytes(noise(n))
    tab.goto("/studies/sets/")
    tab.get_by_label("Choose a folder").set_input_files(tmp_path / "trial")
    expect(tab.locator("#preview td")).to_contain_text(
        ["<b>Tractor", "No such", name.upper(), name]
    )
    assert_usable(tab)

    tab.locator("#preview").get_by_role("button", name="Cancel").click()

    expect(tab.locator("#preview form")).to_be_hidden()
    assert not Photo.objects.exists()


def test_a_photo_set_carries_on_after_a_reload(tab, tmp_path):
    (tmp_path / "trial/other").mkdir(parents=True)
    for n in range(6):
        (tmp_path / f"trial/other/{n}.png").write_bytes(noise(n))
    line = Line(tab, SETS, passing=2)
    tab.goto("/studies/sets/")
    tab.get_by_label("Choose a folder").set_input_files(tmp_path / "trial")
    tab.get_by_role("button", name="Upload and label").click()
    expect(tab.locator("#sending output")).to_have_text("Sent 2 of 6 files")
    expect(tab.locator("#sending .promise")).to_be_visible()
    assert_usable(tab)

    line.passing = 100
    tab.reload()

    expect(tab.get_by_role("link", name="6", exact=True)).to_be_visible()
    assert (line.passed, Photo.objects.filter(memberships__label="other").count()) == (6, 6)


def test_an_outage_pauses_the_photos_until_retry(tab, built):  # noqa: F811
    built()
    tried = []
    tab.route(
        PHOTOS, lambda route: tried.append(route.fulfill(status=507, body="The disk is full."))
    )
    tab.goto("/photos/")
    drop_photos(tab, 9)
    expect(tab.locator("#paused")).to_contain_text("9 files did not arrive. The disk is full.")
    assert len(tried) == 3  # those that were under way
    assert all("507" in tab.problems.pop() for _ in tried)

    tab.unroute(PHOTOS)
    button(tab, "Retry").click()
    expect(tab.locator("#matching")).to_have_text("9")


def test_a_zip_of_photos_arrives_beside_a_refused_file(tab, built, tmp_path, run_jobs):  # noqa: F811
    built()
    zipped = shutil.make_archive(tmp_path / "lot", "zip", write_turn(tmp_path / "lot", seed=5))
    (tmp_path / "notes.jpg").write_text("no picture")
    tab.goto("/photos/")
    tab.get_by_label("Choose photos").set_input_files([zipped, tmp_path / "notes.jpg"])
    expect(tab.locator("#refused")).to_contain_text("notes.jpg: Not a picture")
    expect(tab.locator("#sending")).to_be_hidden()
    assert "400" in tab.problems.pop()
    run_jobs()
    expect(tab.locator("#matching")).to_have_text("8")
    assert tab.evaluate(waiting_in(tab)) == 0


@pytest.mark.slow
def test_two_thousand_photos_arrive_through_a_reload(tab, built, tmp_path):  # noqa: F811
    built()
    for n in range(2000):
        (tmp_path / f"{n}.png").write_bytes(noise(n))
    tab.goto("/photos/")
    tab.get_by_label("Choose a folder").set_input_files(tmp_path, timeout=LONG_MS)
    expect(tab.locator("#sending .promise")).to_be_visible(timeout=LONG_MS)
    expect(tab.locator("#results .tile")).to_have_count(PAGE_SIZE, timeout=LONG_MS)
    tab.reload()
    expect(tab.locator("#matching")).to_have_text("2,000", timeout=LONG_MS)
    expect(tab.locator("#sending")).to_be_hidden()
    assert Photo.objects.count() == Job.objects.filter(state="queued").count() == 2000
    assert tab.evaluate(waiting_in(tab)) == 0
