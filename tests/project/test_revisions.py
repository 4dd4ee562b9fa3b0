"""Builds made with another embedder must not be compared with photos."""

import pytest

from carsite.vision.weights import EMBEDDER
from recognition import services
from reconstruction.geometry.archive import ArchiveError
from reconstruction.geometry.revisions import check_networks
from reconstruction.models import Build
from reconstruction.services import request_build
from tests.reconstruction.toys import noise


@pytest.mark.parametrize(
    "networks", [{EMBEDDER.repo: "0" * 40}, {"another/net": EMBEDDER.revision}]
)
def test_an_outdated_build_is_named_until_it_is_rebuilt(built, matcher, run_jobs, networks):
    built("Kia K9")
    old = built("Omoda C5", seed=1)
    Build.objects.filter(sequence=old).update(networks=networks)
    photo, _ = services.add_photo("street.png", noise(0))

    services.request_recognition(photo)
    (refused,) = run_jobs()
    request_build(old)
    services.request_recognition(photo)

    assert refused.error.endswith("photos: Omoda C5. Rebuild or delete each.")
    assert {job.state for job in run_jobs()} == {"done"}


def test_a_long_list_of_outdated_models_is_cut_short():
    with pytest.raises(ArchiveError, match="Car 4 and 3 more"):
        check_networks(*((f"Car {number}", {}) for number in range(8)))
