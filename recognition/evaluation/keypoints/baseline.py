"""The curve paper's `keypoints_2d` baseline (Ramnath et al., section 7)."""

from carsite.vision.box import Box
from carsite.vision.images import Picture
from recognition.evaluation.keypoints.features import plain_sift
from recognition.evaluation.keypoints.matching import match
from recognition.evaluation.keypoints.points import Features
from recognition.evaluation.keypoints.specimens import frame_specimen, photo_specimen
from reconstruction.geometry.model import View


def photo_features(picture: Picture, box: Box | None = None) -> Features:
    return plain_sift(photo_specimen(picture, box))


def frame_features(picture: Picture, view: View) -> Features:
    return plain_sift(frame_specimen(picture, view))


def keypoints_2d(photo: Features, frame: Features) -> int:
    """How many SIFT matches pass the ratio test. Compute each picture's features once."""
    return len(match(photo, frame))
