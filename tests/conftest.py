"""The cast and the stage that all tests share."""

import os
import shutil

import pytest
from django.db import connection
from django.test import Client

from carsite.accounts.models import Role, User
from carsite.jobs.models import Job, State
from carsite.jobs.runner import execute
from tests.browser.pages import watched_page
from tests.live import PASSWORD, LiveSite
from tests.services import (  # noqa: F401 (fixtures)
    cluster_env,
    give_up,
    postgresql,
    postgresql_env,
    redis,
    redis_env,
    s3,
    s3_env,
)

RESTART_IDS = {
    "sqlite": "DELETE FROM sqlite_sequence",
    "postgresql": "SELECT setval(oid, 1, false) FROM pg_class "
    "WHERE relkind = 'S' AND relname !~ '^(auth|django)_'",
}
CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--enable-unsafe-swiftshader",  # WebGL on a machine with no GPU
]


def uses_database(test):
    wanted = {"db", "transactional_db", "live_server"} & set(test.fixturenames)
    return bool(wanted or test.get_closest_marker("django_db"))


def pytest_collection_modifyitems(items):
    if connection.vendor == "postgresql":  # the others would only repeat the run on SQLite
        items[:] = filter(uses_database, items)


@pytest.fixture(autouse=True)
def ids_from_one(request):
    """A counter outlives a flush, and on PostgreSQL a rollback too."""
    if uses_database(request.node):
        request.getfixturevalue("db")
        with connection.cursor() as cursor:
            cursor.execute(RESTART_IDS[connection.vendor])


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """Each process of a test run has a data folder, or a PostgreSQL server, of its own."""
    if connection.vendor == "postgresql":
        server = request.getfixturevalue("postgresql")
        connection.settings_dict.update(PORT=server.port, PASSWORD=server.password, OPTIONS={})


@pytest.fixture(autouse=True)
def data_dir(settings, tmp_path_factory):
    """Each test stores its files in an empty folder of its own."""
    folder = tmp_path_factory.mktemp("data")
    settings.DATA_DIR = folder
    settings.MEDIA_ROOT = folder / "files"
    return folder


def signed_in(role):
    client = Client()
    client.user = User.objects.create_user(role.value, password=PASSWORD, role=role)
    client.force_login(client.user)
    return client


@pytest.fixture
def viewer(db):
    return signed_in(Role.VIEWER)


@pytest.fixture
def curator(db):
    return signed_in(Role.CURATOR)


@pytest.fixture
def admin(db):
    return signed_in(Role.ADMIN)


@pytest.fixture
def run_jobs(db):
    """Call it to run the queued jobs here, and those that they queue. Returns them as ended."""

    def run():
        ran = []
        while job := Job.objects.filter(state=State.QUEUED).order_by("pk").first():
            execute(job.pk, worker="test")
            ran.append(job.pk)
        return list(Job.objects.filter(pk__in=ran).order_by("pk"))

    return run


@pytest.fixture
def live_site(tmp_path):
    """The real `serve` on an empty data folder: `.url`, `.data_dir`, `.admin_link`, `.sign_up`."""
    with LiveSite(tmp_path / "site") as site:
        yield site


@pytest.fixture
def browser():
    # Not for the whole session: Django refuses queries while Playwright's event loop is running.
    from playwright.sync_api import sync_playwright

    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else CHROMIUM_NAMES
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        give_up("Browser tests need Chromium: `apt install chromium`, or set CHROMIUM to its path.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def page(live_site, browser):
    """A tab on `live_site`."""
    with watched_page(browser, live_site.url) as page:
        yield page
