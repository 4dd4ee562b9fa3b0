import pytest
from django.urls import URLResolver, get_resolver

PUBLIC = {
    "health",
    "metrics",
    "accounts/sign-in/",
    "accounts/sign-out/",
    "accounts/join/<str:token>/",
}


def routes(patterns, prefix=""):
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern), entry.callback


def test_only_the_listed_urls_are_open_to_outsiders():
    views = dict(routes(get_resolver().url_patterns))
    unguarded = {url for url, view in views.items() if not getattr(view, "login_required", 1)}
    assert {url for url in unguarded if not url.startswith("api/")} == PUBLIC  # those take tokens


def test_an_outsider_is_sent_to_sign_in(client, db):
    assert client.get("/").url == "/accounts/sign-in/?next=/"


@pytest.mark.parametrize("url", ["/accounts/sign-in/", "/no-such-page"])
def test_pages_allow_only_the_site_s_own_scripts(client, db, url):
    policy = client.get(url)["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_a_request_for_another_host_is_refused(client, db):
    assert client.get("/accounts/sign-in/", HTTP_HOST="elsewhere.invalid").status_code == 400
