"""The detectors and descriptors, and how they are paired."""

from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np

from carsite.vision.arrays import Array
from recognition.evaluation.keypoints.pairs import (
    DENSE_POINTS,
    check_pairs,
    descriptor_of,
    detector_of,
)
from recognition.evaluation.keypoints.points import Features, Points, padded
from recognition.evaluation.keypoints.specimens import Specimen

MAX_POINTS = {"SURF": 500, "ORB": 1650, "BRISK": 120}  # the paper's averages
SIFT_SIGMA_PX, SIFT_LAYERS = 1.6, 3  # Lowe's
RAISED_SIFT_LAYERS, RAISED_SIFT_EDGE_RATIO = 12, 100  # with any contrast, enough to equal ASIFT
ORB_PATCH_PX, ORB_STEP, ORB_LEVELS = 31, 1.2, 8  # Rublee et al.'s
ORB_BORDER_PX = 0  # OpenCV's 31 would blind the coarse levels to most of the car
ORB_MIN_CONTRAST = 7  # grey levels; at the usual 20 a plain car has too few corners
ORB_POINTS_A_TILT = 150  # for each of the 43 simulated views
BRISK_MARGIN_PX = 200  # its pattern's reach round ORB's largest points


def extract(specimen: Specimen, pair: str, dense_points: int = DENSE_POINTS) -> Features:
    check_pairs([pair])
    return redescribe(specimen, detect(specimen, detector_of(pair), dense_points), pair)


def detect(specimen: Specimen, detector: str, dense_points: int = DENSE_POINTS) -> Features:
    """A detector's strongest points, with its own descriptors."""
    found = _DETECTORS[detector](specimen)
    return found[found.points.strongest(MAX_POINTS.get(detector, dense_points), specimen.mask)]


def redescribe(specimen: Specimen, detected: Features, pair: str) -> Features:
    """What `detect` found, with the pair's descriptor if that is another algorithm's."""
    if descriptor_of(pair) == detector_of(pair):
        return detected
    return _DESCRIPTORS[descriptor_of(pair)](specimen.grey, detected.points)


def plain_sift(specimen: Specimen) -> Features:
    """SIFT with Lowe's own thresholds."""
    return _run(_sift(), specimen)


def _sift(layers: int = SIFT_LAYERS, contrast: float = 0.04, edge_ratio: float = 10) -> cv2.SIFT:
    return cv2.SIFT.create(0, layers, contrast, edge_ratio, SIFT_SIGMA_PX, cv2.CV_8U, True)


def _orb(count: int = MAX_POINTS["ORB"]) -> cv2.ORB:
    return cv2.ORB.create(
        count,
        ORB_STEP,
        ORB_LEVELS,
        ORB_BORDER_PX,
        patchSize=ORB_PATCH_PX,
        fastThreshold=ORB_MIN_CONTRAST,
    )


@cache  # laying out its pattern takes longer than describing a picture
def _brisk() -> cv2.Feature2D:
    return cv2.xfeatures2d.BRISK.create()


def _run(algorithm: cv2.Feature2D, specimen: Specimen, margin_px: int = 0) -> Features:
    mask = np.pad(specimen.mask, margin_px).astype(np.uint8) * 255
    found = algorithm.detectAndCompute(padded(specimen.grey, margin_px), mask)
    return _features(algorithm, *found).shifted(-margin_px)


def _describe(
    algorithm: cv2.Feature2D, grey: Array, points: Points, octaves: Array | int
) -> Features:
    return _features(algorithm, *algorithm.compute(grey, points.keypoints(octaves)))


def _features(
    algorithm: cv2.Feature2D, keypoints: Sequence[cv2.KeyPoint], descriptors: Array | None
) -> Features:
    if descriptors is None:
        descriptors = np.empty((0, algorithm.descriptorSize()), np.uint8)
    binary = algorithm.defaultNorm() == cv2.NORM_HAMMING
    return Features(Points.of(keypoints), descriptors.view(np.uint64) if binary else descriptors)


def _detect_surf(specimen: Specimen) -> Features:
    from recognition.evaluation.keypoints import surf

    blobs = surf.find_blobs(specimen.grey)
    return surf.describe(specimen.grey, blobs[blobs.strongest(MAX_POINTS["SURF"], specimen.mask)])


def _describe_surf(grey: Array, points: Points) -> Features:
    from recognition.evaluation.keypoints import surf

    return surf.describe(grey, points)


def _describe_sift(grey: Array, points: Points) -> Features:
    """OpenCV samples the pyramid level that a point's octave names, whatever the point's size."""
    steps = np.rint(SIFT_LAYERS * np.log2(points.sizes_px / (2 * SIFT_SIGMA_PX))).clip(0)
    octaves, layers = np.divmod(steps.astype(int), SIFT_LAYERS)
    return _describe(_sift(), grey, points, octaves | layers << 8)


def _describe_orb(grey: Array, points: Points) -> Features:
    levels = np.rint(np.log(points.sizes_px / ORB_PATCH_PX) / np.log(ORB_STEP))
    return _describe(_orb(), grey, points, levels.clip(0, ORB_LEVELS - 1))


def _describe_brisk(grey: Array, points: Points) -> Features:
    margin = BRISK_MARGIN_PX
    return _describe(_brisk(), padded(grey, margin), points.shifted(margin), 0).shifted(-margin)


_DETECTORS: dict[str, Callable[[Specimen], Features]] = {
    "SIFT": lambda specimen: _run(_sift(RAISED_SIFT_LAYERS, 0, RAISED_SIFT_EDGE_RATIO), specimen),
    "ASIFT": lambda specimen: _run(cv2.AffineFeature.create(_sift()), specimen),
    "AORB": lambda specimen: _run(cv2.AffineFeature.create(_orb(ORB_POINTS_A_TILT)), specimen),
    "SURF": _detect_surf,
    "ORB": lambda specimen: _run(_orb(), specimen),
    "BRISK": lambda specimen: _run(_brisk(), specimen, BRISK_MARGIN_PX),
}
_DESCRIPTORS: dict[str, Callable[[Array, Points], Features]] = {
    "SIFT": _describe_sift,
    "SURF": _describe_surf,
    "ORB": _describe_orb,
    "BRISK": _describe_brisk,
}
