"""The main job as a person does it, through the real server, workers and networks."""

import re

from playwright.sync_api import expect

from reconstruction.samples.showroom import SAMPLE_CARS, render_photo, render_turntable
from tests.reconstruction.toys import encoded

CAR = SAMPLE_CARS[0]
PATIENCE_MS = 900_000  # a first run downloads the networks and compiles
WITHOUT_WEBGL = "HTMLCanvasElement.prototype.getContext = () => null"


def test_a_dropped_turn_becomes_a_model_that_names_a_dropped_photo(page, live_site, tmp_path):
    (tmp_path / CAR.name).mkdir()
    for frame in render_turntable(CAR, frames=12).frames:
        (tmp_path / CAR.name / frame.name).write_bytes(encoded(frame.load().pixels))
    (tmp_path / "car.jpg").write_bytes(encoded(render_photo(CAR, 1).picture.pixels, "JPEG"))
    (tmp_path / "notes.jpg").write_text("no picture")
    live_site.sign_up(page)

    build_from_folder(page, tmp_path / CAR.name)
    look_at_the_model(page)
    recognise(page, tmp_path / "car.jpg", tmp_path / "notes.jpg")
    draw_a_box(page)


def build_from_folder(page, folder):
    page.get_by_role("link", name="Add your first model").click()
    page.get_by_label("Choose a folder").set_input_files(folder)
    expect(page.get_by_label("Model", exact=True)).to_have_value(CAR.name)
    page.get_by_role("button", name="Build", exact=True).click()
    expect(page.locator("#uploads .stages")).to_be_visible(timeout=PATIENCE_MS)
    expect(page.locator("#uploads .stages")).to_be_hidden(timeout=PATIENCE_MS)
    expect(page.locator("#uploads")).to_contain_text("Built")


def look_at_the_model(page):
    page.get_by_role("link", name="Open model").click()
    page.wait_for_selector("#viewer[data-drawn]")
    curves_alone = page.locator("canvas").screenshot()
    page.get_by_label("Hull").check()
    assert page.locator("canvas").screenshot() != curves_alone
    expect(page.locator(".silhouette")).to_have_count(12)

    page.add_init_script(WITHOUT_WEBGL)
    page.reload()
    expect(page.get_by_text("needs WebGL")).to_be_visible()


def recognise(page, photo, no_picture):
    page.goto("/photos/")
    page.get_by_label("Choose photos").set_input_files([photo, no_picture])
    expect(page.locator("#refused")).to_contain_text(
        "notes.jpg: Not a picture", timeout=PATIENCE_MS
    )
    assert "status of 400" in page.problems.pop()
    expect(page.locator(".tile")).to_be_visible(timeout=PATIENCE_MS)
    expect(page.locator(".tile .running")).to_be_hidden(timeout=PATIENCE_MS)
    expect(page.locator(".tile h3")).to_have_text(CAR.name)
    page.locator(".tile").click()
    expect(page.locator("#photo .fit-good").first).to_have_attribute(
        "d", re.compile(r"(M[^M]+){5}")
    )


def draw_a_box(page):
    page.wait_for_load_state()
    page.get_by_role("button", name="Draw a box").click()
    car = page.locator("#photo .box").first.bounding_box()
    page.mouse.move(car["x"], car["y"])
    page.mouse.down()
    page.mouse.move(car["x"] + car["width"], car["y"] + car["height"])
    page.mouse.up()
    expect(page.locator("#answer")).to_contain_text("in a drawn box", timeout=PATIENCE_MS)
    expect(page.locator("#answer h2")).to_have_text(CAR.name)
