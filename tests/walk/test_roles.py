"""Every URL, by every method, as each kind of person."""

import re

from django.core.files.uploadedfile import SimpleUploadedFile

from carsite.accounts.history import wording
from recognition import listings
from tests.reconstruction.toys import noise
from tests.walk.addresses import routes
from tests.walk.site import FORM, MARKUP, on_a_fresh_database, undone

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
PUBLIC = {
    "accounts:join",
    "accounts:login",
    "accounts:logout",
    "api:api-root",
    "api:openapi-json",
    "health",
}
OWN_ACCOUNT = PUBLIC | {"accounts:password", "accounts:revoke_token", "accounts:tokens"}
ADMINS_ONLY = {"accounts:change_access", "accounts:people", "accounts:revoke"}
# A token's last use, a cached preview, and the verdicts that `rulings` keeps.
NOTES = re.compile('SET "(used_at|small|large)" =|_(photo|listing)" SET "(judged|verdict)" =')
NOT_ON_THIS_SITE = {"api:api-root", "studies:keypoints"}  # no page; a study of another kind


def visits(client, urls):
    """Yields each request's name, method and response, and the writes that it made."""
    cookies = client.cookies.copy()
    for name, url in urls.items():
        for method in METHODS:
            with undone() as queries:
                response = send(client, method, url)
            client.cookies.update(cookies)  # signing out is undone too
            writes = [sql for sql, _ in queries if sql.startswith(("INSERT", "UPDATE", "DELETE"))]
            yield name, method, response, [sql for sql in writes if not NOTES.search(sql)]


def send(client, method, url):
    if method == "POST":
        return client.post(url, {**FORM, "file": SimpleUploadedFile("a.png", noise(5))})
    if method == "GET":
        return client.get(url, {"model": 1})
    return client.generic(method, url, "{}", "application/json")


def check_outsider(site):
    private = {name: url for name, url in site.urls.items() if name not in PUBLIC}
    for name, method, response, writes in visits(site.outsider, private):
        sent_to_sign_in = response.get("Location", "").startswith("/accounts/sign-in/")
        assert sent_to_sign_in or response.status_code in (401, 403, 405), (name, method)
        assert not writes, (name, method)


def check_viewer(site):
    shared = {name: url for name, url in site.urls.items() if name not in OWN_ACCOUNT}
    for name, method, response, writes in visits(site.viewer, shared):
        assert response.status_code != 500, (name, method)
        assert not writes, (name, method)
        # A view that read what was sent might act on a better form than this one.
        assert not response.wsgi_request._read_started, (name, method)
        if method == "GET" and response.status_code == 403:
            assert name in ADMINS_ONLY or not name.startswith("api:"), name


def check_curator(site):
    for name, method, response, writes in visits(site.curator, site.urls):
        assert response.status_code != 500, (name, method)
        assert not (method == "GET" and writes), name
        if name in ADMINS_ONLY:
            assert response.status_code in (401, 403, 405), (name, method)
        elif name.startswith("accounts:revoke"):  # the viewer's token
            assert response.status_code in (404, 405), (name, method)
        else:
            assert response.status_code != 403, (name, method)


def check_admin(site, caplog):
    reached = set()
    for name, method, response, _ in visits(site.admin, site.urls):
        assert response.status_code != 500, (name, method)
        if response.status_code not in (403, 404, 405):
            reached.add(name)
        if response.get("Content-Type", "").startswith(("text/html", "image/svg")):
            assert MARKUP.encode() not in response.getvalue(), name
    assert "missing from the history" not in caplog.text
    assert site.urls.keys() - reached == NOT_ON_THIS_SITE, "Give these a row in tests/walk/site.py"


def query_counts(site):
    counts = {}
    for name, url in site.urls.items():
        site.admin.get(url)  # fills the caches
        with undone() as queries:
            site.admin.get(url)
        counts[name] = len(queries)
    return counts


@on_a_fresh_database
def test_pages_need_no_more_queries_as_the_site_grows(site, built, recognised, matcher):
    def grow(seeds):
        for seed in seeds:
            built(f"Model {seed}"), built(f"Kia K9 {MARKUP}", seed)
            listings.file_under(photo := recognised(seed), f"Lot {seed}")
            site.curator.post(f"{photo.get_absolute_url()}label/", {"name": f"Model {seed}"})

    matcher.boxes *= 2
    grow([1])  # no list is empty, which would spare queries
    before = query_counts(site)
    grow([2, 3, 4])
    assert {name: count for name, count in query_counts(site).items() if count > before[name]} == {}


@on_a_fresh_database
def test_outsiders_get_nothing_viewers_change_nothing_and_curators_manage_nobody(site, caplog):
    check_outsider(site)
    check_viewer(site)
    check_curator(site)
    check_admin(site, caplog)


def test_the_history_has_no_wording_for_urls_that_are_gone():
    found = routes()
    for action in {*wording.DEEDS, *wording.UNRECORDED}:
        assert action in found or f"/api/{action.partition(' ')[2]}" in found.values(), action
