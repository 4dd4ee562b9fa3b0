from zipfile import ZipFile

import pytest

from tests.live import ROOT, LiveSite
from tests.recognition.toys import matcher, recognised  # noqa: F401
from tests.reconstruction.toys import built, pipeline  # noqa: F401


@pytest.fixture
def site(tmp_path):
    """A data folder with no server."""
    return LiveSite(tmp_path / "data")


@pytest.fixture
def first_site(tmp_path):
    """A data folder as version 0.1 left it. Never write the zip again: add another beside it."""
    with ZipFile(ROOT / "tests/project/first-format.zip") as archive:
        archive.extractall(tmp_path / "first")
    return LiveSite(tmp_path / "first", "tests.project.toy_settings")
