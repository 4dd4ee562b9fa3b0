import pytest

from tests.faults.site import FaultSite


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A site with one model. A module's tests share it, as each must leave it in working order."""
    with FaultSite(tmp_path_factory.mktemp("faults") / "disk") as site:
        site.build()
        yield site
