import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from recognition.evaluation.keypoints.matching import BLOCK_ROWS, MAX_RATIO, match
from recognition.evaluation.keypoints.points import Features, Points


def features(descriptors):
    count = len(descriptors)
    return Features(Points(np.zeros((count, 2)), *np.zeros((3, count))), descriptors)


@pytest.mark.parametrize(
    "norm, width, kind",
    [
        (cv2.NORM_L2, 128, np.uint8),
        (cv2.NORM_HAMMING, 32, np.uint64),
        (cv2.NORM_HAMMING, 64, np.uint64),
    ],
)
def test_matches_are_those_of_opencvs_brute_force(norm, width, kind):
    random = np.random.default_rng(0)
    frame = random.integers(0, 256, (301, width), np.uint8)
    photo = frame[random.integers(len(frame), size=4 * BLOCK_ROWS + 77)]
    spoilt = random.random(photo.shape) < random.random((len(photo), 1))
    photo[spoilt] = random.integers(0, 256, spoilt.sum())
    expected = [
        [best.queryIdx, best.trainIdx]
        for best, runner_up in cv2.BFMatcher(norm).knnMatch(photo, frame, k=2)
        if best.distance < MAX_RATIO * runner_up.distance
    ]
    assert 100 < len(expected) < len(photo) - 100
    assert match(features(photo.view(kind)), features(frame.view(kind))).tolist() == expected


def test_ruling_points_out_by_their_main_axes_loses_no_match():
    random = np.random.default_rng(1)
    fading = np.geomspace(1, 0.01, 128)  # as with real descriptors, a few axes hold most of it
    frame = (random.normal(size=(700, 128)) * fading).astype(np.float32)
    blur = random.normal(size=frame.shape) * fading * random.uniform(0, 1.5, (700, 1))
    photo = (frame + blur).astype(np.float32)
    distances = cdist(photo, frame)
    best, runner_up = np.sort(distances)[:, :2].T
    passed = np.flatnonzero(best < MAX_RATIO * runner_up)
    assert 100 < len(passed) < 600
    expected = np.column_stack([passed, distances.argmin(axis=1)[passed]])
    assert match(features(photo), features(frame)).tolist() == expected.tolist()


def test_a_point_with_two_equal_neighbours_has_no_match():
    frame = np.array([[1, 0], [1, 0], [0, 1]], np.float32)
    assert match(features(frame), features(frame)).tolist() == [[2, 2]]


@pytest.mark.parametrize("in_photo, in_frame", [(0, 3), (3, 0), (3, 1)])
def test_too_few_points_give_no_matches(in_photo, in_frame):
    some = features(np.eye(3, dtype=np.float32))
    assert match(some[np.arange(in_photo)], some[np.arange(in_frame)]).shape == (0, 2)
