"""What every page must hold to in a browser."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe

from tests.live import PATIENCE_S

DESK, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 720}
SIDEWAYS_SCROLL = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
# Scripts hear of a new scheme with the next frame, and colours halfway through a fade are faint.
SETTLE = """async () => {
  await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
  const fades = () => document.getAnimations().filter((each) => each instanceof CSSTransition);
  while (fades().length) fades().forEach((fade) => fade.finish());
}"""


@contextmanager
def watched_page(browser, site_url):
    """A tab in which a console error, or a request to another host, fails the test.

    A test that provokes an error takes it out of `page.problems`.
    """
    page = browser.new_page(base_url=site_url, viewport=DESK)
    page.set_default_timeout(PATIENCE_S * 1000)
    page.problems = problems = []

    def leaves_the_site(url):
        return urlsplit(url).netloc != urlsplit(site_url).netloc

    def refuse(route):
        problems.append(f"A request left the site: {route.request.url}")
        route.abort()

    def note(said):
        if said.type == "error":
            problems.append(f"{said.text} ({said.location['url']})")

    page.route(leaves_the_site, refuse)
    page.on("console", note)
    page.on("pageerror", lambda error: problems.append(str(error)))
    yield page
    page.close()
    assert not problems, problems


def assert_usable(page):
    """No serious axe-core finding and no sideways scroll: light at a desk, dark on a phone."""
    for scheme, size in (("dark", PHONE), ("light", DESK)):
        page.emulate_media(color_scheme=scheme, reduced_motion="reduce")
        page.set_viewport_size(size)
        page.evaluate(SETTLE)
        findings = [
            (found["id"], [node["target"] for node in found["nodes"]])
            for found in Axe().run(page).response["violations"]
            if found["impact"] in ("serious", "critical")
        ]
        assert findings == [], f"{page.url}, {scheme}: {findings}"
        assert page.evaluate(SIDEWAYS_SCROLL) <= 0, f"{page.url} is wider than {size['width']} px"
