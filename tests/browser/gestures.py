"""Mouse and fingers, and what the screen then shows."""

from io import BytesIO

import numpy as np
import PIL.Image

from tests.reconstruction.toys import SIZE

TWO_FRAMES = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def open_drawn(tab, url):
    tab.goto(url)
    tab.wait_for_selector(".viewer[data-drawn]")


def on_screen(tab, pixels):
    """Where the toy frame's pixels (..., 2) are shown, by the place of its picture."""
    box = tab.locator(".sheet img").bounding_box()
    return (np.add(pixels, 0.5) / SIZE) * (box["width"], box["height"]) + (box["x"], box["y"])


def drag(tab, pixels, button="left"):
    first, *rest = on_screen(tab, pixels).tolist()
    tab.mouse.move(*first)
    tab.mouse.down(button=button)
    for place in rest:
        tab.mouse.move(*place)
    tab.mouse.up(button=button)


def touch(tab, *moments):
    """Each moment lists where the fingers are on the screen."""
    device = tab.context.new_cdp_session(tab)
    kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
    for kind, fingers in zip(kinds, [*moments, []], strict=True):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})


def painted(tab, colour, tolerance=24):
    """The centres (N, 2) of the stage's screen pixels that have about this colour."""
    tab.evaluate(TWO_FRAMES)
    box = {key: round(value) for key, value in tab.locator(".stage").bounding_box().items()}
    screen = np.asarray(PIL.Image.open(BytesIO(tab.screenshot(clip=box))).convert("RGB"), int)
    near = np.abs(screen - list(bytes.fromhex(colour))).max(axis=2) <= tolerance
    return np.argwhere(near)[:, ::-1] + (box["x"] + 0.5, box["y"] + 0.5)
