"""The package, installed into a new environment and used far from the checkout."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.live import PASSWORD, PATIENCE_S, ROOT, LiveSite, wait_for
from tests.project.sample_files import write_sample

pytestmark = pytest.mark.slow


class InstalledSite(LiveSite):
    def __init__(self, data_dir, program):
        super().__init__(data_dir)
        self.program = program
        del self.env["DJANGO_SETTINGS_MODULE"]
        self.env.pop("PYTHONPATH", None)

    def _command_line(self, *arguments):
        return [self.program, *map(str, arguments)]


def call(*command, **options):
    subprocess.run(list(map(str, command)), check=True, **options)


def wheel(folder):
    """Built from the files that the Dockerfile is given, and no others."""
    (folder / "source").mkdir()
    for name in re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.M):
        call("cp", "-R", ROOT / name, folder / "source")
    call(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, folder / "source")
    return next(folder.glob("carsite-*.whl"))


def repository(folder):
    """A repository of its own, so that changes not yet committed are tested too."""
    call("git", "init", "-q", "--bare", folder / "carsite.git")
    git = ["git", "--git-dir", folder / "carsite.git", "--work-tree", ROOT]
    call(*git, "add", ".", cwd=ROOT)
    call(*git, "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qm", "All")
    return f"git+{(folder / 'carsite.git').as_uri()}"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    """The first install brings the dependencies, which take minutes, and the second keeps them."""
    folder = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", folder)
    yield folder
    shutil.rmtree(folder)  # gigabytes


@pytest.fixture(params=[wheel, repository])
def installed(request, environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    call(environment / "bin/pip", "install", "-q", "--no-compile", request.param(tmp_path))
    yield InstalledSite(tmp_path / "data", environment / "bin/carsite")
    call(environment / "bin/pip", "uninstall", "-qy", "carsite")


def only_line(result):
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def names_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


def sign_up(browser, link):
    browser.get(link)
    fields = {"username": "ada", "password1": PASSWORD, "password2": PASSWORD}
    browser.post(link, data=fields | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})


def test_the_installed_package_builds_recognises_and_serves(installed, environment):
    package = next(environment.glob("lib/*/site-packages/carsite"))
    for folder in ("static", "templates"):
        assert names_in(ROOT / folder) <= names_in(package / folder)

    write_sample(Path(), "Kia K9")
    build = installed.manage("build_models", "turns/Kia K9", "--masks", "masks", "--json")
    assert len(only_line(build)["frames"]) == 12
    assert only_line(installed.manage("recognize", "street.jpg", "--json"))["label"] == "Kia K9"

    options = {"timeout": PATIENCE_S, "trust_env": False}
    with installed, httpx2.Client(base_url=installed.url, **options) as browser:
        sign_up(browser, installed.admin_link)
        urls = ["/", "/models/1/", "/photos/1/", "/jobs/", "/capture/", "/api/docs"]
        pages = [browser.get(url).raise_for_status().text for url in urls]
        assert "Kia K9" in pages[1] and "Kia K9" in pages[2]
        assets = set(re.findall(r'"(/static/[^"]+)"', "".join(pages)))
        assert {browser.get(url).status_code for url in assets} == {200}
        wait_for(lambda: browser.get("/health").status_code == 200, "the workers")
