import pytest
from playwright.sync_api import expect

from carsite.accounts.models import Role, User
from recognition.models import Photo
from tests.browser.pages import assert_usable
from tests.live import PASSWORD
from tests.recognition.toys import matcher, recognised  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def follow(tab, name):
    tab.get_by_role("link", name=name, exact=True).first.click()


def sign_in(tab, username, password):
    tab.get_by_label("Username").fill(username)
    tab.get_by_label("Password").fill(password)
    press(tab, "Sign in")


def test_an_invited_person_joins_and_signs_in(tab):
    # A poll that crosses a sign-out leads to the sign-in page once more, interrupting a `goto`.
    tab.route("**/banner/", lambda route: route.fulfill(status=204))
    User.objects.update(role=Role.ADMIN)
    tab.goto("/accounts/people/")
    tab.get_by_label("Who is it for?").fill("Grace")
    tab.get_by_label("Role").select_option("viewer")
    press(tab, "Make a link")
    link = tab.get_by_label("Send this link").input_value()
    assert_usable(tab)

    press(tab, "Sign out")
    tab.goto(link)
    assert_usable(tab)
    tab.get_by_label("Username").fill("grace")
    for field in ("password1", "password2"):
        tab.fill(f"[name={field}]", PASSWORD)
    press(tab, "Create account")
    expect(tab.get_by_text("Ask a curator to add one.")).to_be_visible()
    assert_usable(tab)

    press(tab, "Sign out")
    tab.goto("/jobs/")
    sign_in(tab, "grace", "a wrong guess")
    expect(tab.get_by_role("alert")).to_contain_text("do not match")
    assert_usable(tab)
    sign_in(tab, "grace", PASSWORD)
    expect(tab.get_by_role("heading", level=1)).to_have_text("Jobs")
    expect(tab.get_by_role("link", name="People")).to_have_count(0)


@pytest.mark.slow
def test_a_token_works_in_the_reference_until_it_is_revoked(tab):
    tab.goto("/accounts/tokens/")
    tab.get_by_label("What is it for?").fill("Stock feed")
    press(tab, "Make a token")
    token = tab.get_by_label("Copy this token").input_value()
    assert_usable(tab)

    follow(tab, "Reference")
    press(tab, "Authorize")
    tab.locator(".modal-ux input").fill(token)
    press(tab, "Apply credentials")
    press(tab, "Close")
    tab.get_by_text("List Jobs").click()
    press(tab, "Try it out")
    press(tab, "Execute")
    expect(tab.locator(".live-responses-table")).to_contain_text('"count": 0')
    assert_usable(tab)

    tab.goto("/accounts/tokens/")
    tab.once("dialog", lambda question: question.accept())
    press(tab, "Revoke")
    expect(tab.get_by_text("No tokens yet")).to_be_visible()
    assert tab.request.get("/api/jobs", headers={"Authorization": f"Bearer {token}"}).status == 401


@pytest.fixture
def photos(built, recognised):  # noqa: F811
    built()
    return [recognised(seed, f"street-{seed}.png") for seed in range(2)]


def test_a_deletion_is_traced_in_the_history_and_undone_from_the_bin(photos, tab, admin):
    for photo in photos:
        admin.post(f"{photo.get_absolute_url()}delete/")
    tab.goto("/")
    assert_usable(tab)

    tab.goto("/bin/")
    assert_usable(tab)
    tab.get_by_role("row", name="street-0.png").get_by_role("button", name="Restore").click()
    follow(tab, "History")
    lines = tab.locator(".changes li")
    expect(lines).to_contain_text(["curator restored street-0.png", "admin deleted street-1.png"])
    assert_usable(tab)

    tab.get_by_label("Person").select_option("admin")
    expect(lines).to_have_count(1)
    follow(tab, "1 more like it")
    expect(lines).to_have_count(2)
    lines.last.get_by_role("link", name="This photo’s history").click()
    expect(lines).to_contain_text(["restored street-0.png", "deleted street-0.png"])
    follow(tab, "street-0.png")
    tab.wait_for_url(Photo.objects.get().get_absolute_url())
