import cv2
import numpy as np
import pytest

from carsite.vision.images import transform
from recognition.evaluation.keypoints import surf
from recognition.evaluation.keypoints.features import MAX_POINTS, detect, extract, redescribe
from recognition.evaluation.keypoints.matching import match
from recognition.evaluation.keypoints.pairs import PAIRS, descriptor_of, detector_of
from recognition.evaluation.keypoints.specimens import Specimen

CROSSED = [pair for pair in PAIRS if detector_of(pair) != descriptor_of(pair)]


def whole(grey):
    return Specimen(np.dstack([grey] * 3), np.ones(grey.shape, bool))


def speckle(side=160):
    noise = np.random.default_rng(0).random((side // 6,) * 2) > 0.5
    return cv2.resize(noise.astype(np.uint8) * 255, (side, side), interpolation=cv2.INTER_CUBIC)


def placed_matches(pair, warp):
    """The number of matches between a pattern and its warp, and the share that are true."""
    first = np.pad(speckle(), 40, constant_values=128)
    second = cv2.warpAffine(first, warp[:2], first.shape, borderValue=128)
    one, other = extract(whole(first), pair), extract(whole(second), pair)
    mine, theirs = match(one, other).T
    gaps = transform(warp, one.points.pixels[mine]) - other.points.pixels[theirs]
    placed = np.linalg.norm(gaps, axis=1) < (12 if pair == "SURF/SIFT" else 4)  # its window is huge
    return placed.sum(), placed.mean()


@pytest.mark.parametrize("pair", PAIRS)
def test_every_pair_follows_a_turned_and_shrunk_pattern(pair):
    count, share = placed_matches(pair, cv2.getRotationMatrix2D((120, 120), 40, 0.85))
    assert count >= 15
    assert share > 0.6


@pytest.mark.parametrize(
    "plain, simulated", [("SIFT/SIFT", "ASIFT/ASIFT"), ("ORB/ORB", "AORB/AORB")]
)
def test_affine_simulation_follows_a_tilt_that_the_plain_detector_loses(plain, simulated):
    squeeze = np.array([[0.35, 0, 78], [0, 1, 0]])
    assert placed_matches(simulated, squeeze)[0] > 3 * placed_matches(plain, squeeze)[0] + 10


@pytest.mark.parametrize("pair", CROSSED)
def test_a_crossed_descriptor_keeps_every_point_however_near_the_border(pair):
    specimen = whole(speckle())
    detected = detect(specimen, detector_of(pair))
    described = redescribe(specimen, detected, pair)
    assert detected.points.pixels.min() < 8
    assert len(described) == len(detected)
    assert described.binary == (descriptor_of(pair) in ("ORB", "BRISK"))


@pytest.mark.parametrize("sigma_px", [4, 9])
def test_surf_finds_and_describes_a_blob_near_a_corner(sigma_px):
    rows, columns = np.mgrid[:120, :120]
    grey = 255 * np.exp(-((columns - 30) ** 2 + (rows - 24) ** 2) / (2 * sigma_px**2))
    found = surf.describe(grey, surf.find_blobs(grey))
    assert found.points.pixels[0] == pytest.approx([30, 24], abs=1)
    assert np.linalg.norm(found.descriptors[0]) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("detector", sorted({*map(detector_of, PAIRS)}))
def test_points_lie_on_the_car_and_come_near_their_allowance(specimen, detector):
    columns, rows = np.rint(detect(specimen, detector, 1000).points.pixels).astype(int).T
    assert specimen.mask[rows, columns].all()
    allowance = MAX_POINTS.get(detector, 1000)
    assert allowance / 2 < len(rows) <= allowance


@pytest.mark.parametrize("pair", PAIRS)
def test_a_blank_picture_has_no_points(pair):
    assert len(extract(whole(np.full((60, 80), 128, np.uint8)), pair)) == 0


def test_surf_descriptors_do_not_change_with_brightness():
    dim = speckle() // 2
    blobs = surf.find_blobs(dim)
    before, after = (surf.describe(grey, blobs).descriptors for grey in (dim, dim + 100))
    assert len(before) > 100
    assert np.allclose(before, after, atol=1e-4)
