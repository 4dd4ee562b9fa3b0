"""Every URL, with an odd value in each part, parameter and field that it reads."""

from urllib.parse import quote

import pytest
from django.http import QueryDict

from tests.walk.addresses import PART, address
from tests.walk.site import FORM, on_a_fresh_database, undone

ODD = ["a\0b", "9" * 30, "9" * 18, "-1", "nan", "²", "[]", "é" * 5000]


@pytest.fixture
def keys_read(monkeypatch):
    """The keys that views and forms look for in a query string or a form."""
    keys = set()

    def watch(name):
        real = getattr(QueryDict, name)

        def watched(self, key, *rest, **more):
            keys.add(key)
            return real(self, key, *rest, **more)

        monkeypatch.setattr(QueryDict, name, watched)

    for name in ("__getitem__", "__contains__", "getlist"):
        watch(name)
    return keys


def fault(client, method, url, data=None):
    """PostgreSQL refuses text with a NUL in it, so none may reach a query on any database."""
    with undone() as queries:
        try:
            response = getattr(client, method)(url, data)
        except Exception as error:
            return repr(error)[:200]
    if any("\0" in value for _, row in queries for value in row or () if isinstance(value, str)):
        return "a NUL in a query"
    return response.status_code == 500


def requests_to(site, name, keys_read):
    url, route = site.urls[name], site.routes[name]
    for method in ("get", "post"):
        for part in PART.findall(route):
            for value in ODD:
                yield method, address(name, route, **{part: quote(value)}), None
        keys_read.clear()
        yield method, url, FORM
        for key in sorted(keys_read):
            for value in ODD:
                yield method, f"{url}?{key}={quote(value)}", FORM | {key: value}


@pytest.mark.slow
@on_a_fresh_database
def test_no_odd_value_causes_a_server_error(site, keys_read):
    del site.urls["accounts:logout"]
    faults = [
        f"{method} {url[:80]}: {found}"
        for name in site.urls
        for method, url, data in requests_to(site, name, keys_read)
        if (found := fault(site.admin, method, url, data))
    ]
    assert not faults, "\n".join(faults)
