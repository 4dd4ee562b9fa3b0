import pytest
from django.conf import settings
from playwright.sync_api import expect

from carsite.accounts.models import Role
from tests.browser.pages import watched_page
from tests.conftest import signed_in
from tests.live import PATIENCE_S

expect.set_options(timeout=PATIENCE_S * 1000)


@pytest.fixture
def tab(live_server, monkeypatch, request):
    """A curator's tab on a server in this process. `run_jobs` stands in for the workers."""
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright's loop runs no query
    with watched_page(request.getfixturevalue("browser"), live_server.url) as page:
        client = signed_in(Role.CURATOR)
        cookie = client.cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies(
            [{"name": cookie.key, "value": cookie.value, "url": live_server.url}]
        )
        page.user = client.user
        yield page
