"""What holds for every page of the dashboard."""

import os
import subprocess
import sys

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from carsite.dashboard import urls as dashboard_urls
from recognition import listings
from recognition import urls as recognition_urls
from reconstruction import urls as reconstruction_urls
from reconstruction.models import Upload

CURATORS_PAGES = {
    "dashboard:bin",
    "dashboard:edit",
    "dashboard:merge",
    "recognition:import",
    "recognition:review",
    "reconstruction:add",
    "reconstruction:arrange",
    "reconstruction:upload",
}
MARKUP = "<img src=x>"


@pytest.fixture
def urls(built, recognised):
    """Each URL by its name, on a site where every table has a row 1."""
    sequence = built(f"Kia K9 {MARKUP}")
    Upload.objects.create(name=MARKUP, sequence=sequence, job=sequence.job)
    listings.file_under(recognised(name=MARKUP), MARKUP, sequence.car_model)
    values = {"pk": 1, "size": "small", "suffix": "ply", "kind": "photo", "photo": 1, "group": 1}
    return {
        (name := f"{app.app_name}:{route.name}"): reverse(
            name, kwargs={key: values[key] for key in route.pattern.converters}
        )
        for app in (dashboard_urls, reconstruction_urls, recognition_urls)
        for route in app.urlpatterns
    }


def test_a_viewer_may_open_the_pages_but_change_nothing(urls, viewer, curator):
    for name, url in urls.items():
        status = curator.get(url).status_code
        assert status in (200, 204, 405), name
        if status == 405 or name in CURATORS_PAGES:
            assert viewer.post(url).status_code == 403, name
        else:
            assert viewer.get(url).status_code == status, name


def test_names_stay_text_on_every_page(urls, curator):
    del urls["recognition:listings_csv"]
    pages = [curator.get(url, {"q": MARKUP}).getvalue() for url in urls.values()]
    assert not any(MARKUP.encode() in page for page in pages)
    assert sum(b"&lt;img src=x&gt;" in page for page in pages) >= 10


def test_pages_need_no_more_queries_as_the_site_grows(urls, curator, built, recognised, matcher):
    def queries():
        counts = {}
        for name, url in urls.items():
            with CaptureQueriesContext(connection) as made:
                curator.get(url)
            counts[name] = len(made)
        return counts

    queries()  # makes the previews
    before = queries()
    matcher.boxes *= 2
    for seed in range(3):
        built(f"Model {seed}"), built(f"Kia K9 {MARKUP}", seed)
        listings.file_under(recognised(seed), f"Lot {seed}")
    assert queries() == before


def test_the_web_process_imports_neither_torch_nor_numba():
    script = "import sys, carsite.wsgi, carsite.urls; print({'torch', 'numba'} & set(sys.modules))"
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set()\n"


def test_a_worker_loads_no_thread_pools_before_it_forks():
    script = (
        "import sys, django; django.setup(); import carsite.management.commands.worker; "
        "print({'cv2', 'torch', 'numba', 'sklearn'} & set(sys.modules))"
    )
    env = os.environ | {"DJANGO_SETTINGS_MODULE": "tests.settings"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "set()\n"
