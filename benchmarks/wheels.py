"""Measure the wheel detector, and the calibration, rims and poses that rest on it.

python -m benchmarks.wheels samples
python -m benchmarks.wheels street PHOTOS TRUTH.json
python -m benchmarks.wheels studio TURNTABLES MASKS
"""

import argparse
import json
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.ellipses import Ellipse
from carsite.vision.images import decode_image, resize
from carsite.vision.wheels import find_wheel_pair, find_wheels
from recognition.matching.wheel_pose import poses_from_rims, poses_without_model
from reconstruction.geometry.rims import locate_rims
from reconstruction.geometry.wheel_calibration import calibrate_from_wheels
from reconstruction.samples.showroom import SAMPLE_CARS, render_photo, render_turntable

FRAME_SIZE = (960, 640)
PHOTOS_A_CAR = 20
MIN_RIM_HEIGHT = 0.5  # of its tyre's, so that a hub or one spoke does not count as a find
MIN_FACE_ASPECT = 0.4  # a narrower outline is mostly tread


def street(photos: Path, truth: Path) -> None:
    """Precision and recall against tyre outlines, given each car's labelled box."""
    found, hits, faces, seconds = 0, [], [], []
    for name, labels in json.loads(truth.read_text()).items():
        image = decode_image(photos / name).pixels
        started = time.process_time()
        rims = find_wheels(image, Box(*labels["parts_box"]))
        seconds.append(time.process_time() - started)
        found += len(rims)
        for outline in labels["wheel_outlines"]:
            tyre = np.array(outline, np.float32).reshape(-1, 2)
            width, height = np.ptp(tyre, axis=0)
            hits.append(any(_is_rim_of(tyre, rim) for rim in rims))
            faces.append(width >= MIN_FACE_ASPECT * height)
    print(f"precision {sum(hits)}/{found}, recall {sum(hits)}/{len(hits)}")
    print(f"recall of outlines at least {MIN_FACE_ASPECT} as wide as tall:", end=" ")
    print(f"{np.count_nonzero(np.logical_and(hits, faces))}/{sum(faces)}")
    print(f"median processor time {1000 * np.median(seconds):.0f} ms")


def _is_rim_of(tyre: Array, rim: Ellipse) -> bool:
    inside = cv2.pointPolygonTest(tyre, tuple(rim.centre), measureDist=False) > 0
    return inside and MIN_RIM_HEIGHT < np.ptp(rim.outline()[:, 1]) / np.ptp(tyre[:, 1]) <= 1.1


def studio(turntables: Path, masks: Path) -> None:
    """For each sequence, the frames with a pair and the focal length in picture widths."""
    for folder in sorted({path.parent for path in turntables.rglob("*.jpg")}):
        pairs = []
        for path in sorted(folder.glob("*.jpg")):
            image, drawn = (
                resize(decode_image(source).pixels, FRAME_SIZE)
                for source in (path, masks / folder.name / f"{path.stem}.png")
            )
            mask = drawn[..., 0] > 127
            if pair := find_wheel_pair(image, Box.around(mask), mask):
                pairs.append(pair)
        estimate = calibrate_from_wheels(pairs, FRAME_SIZE, free_centre=False)
        focal = f"{estimate.focal_px / FRAME_SIZE[0]:.3f}" if estimate else "open"
        print(f"{folder.name:36} {len(pairs):2} pairs, focal length {focal}")


def samples() -> None:
    """Errors against the truth of the rendered cars."""
    errors_deg = []
    for seed, car in enumerate(SAMPLE_CARS):
        turn = render_turntable(car, size=FRAME_SIZE, jitter_deg=4, seed=seed)
        pairs = [find_wheel_pair(v.picture.pixels, Box.around(v.silhouette)) for v in turn.views]
        found = [pair for pair in pairs if pair]
        estimate = calibrate_from_wheels(found, FRAME_SIZE, free_centre=False)
        focal_error = estimate.focal_px / turn.cameras[0].focal_px - 1 if estimate else np.nan
        rims = locate_rims(turn.cameras, pairs).points
        gaps = np.linalg.norm(rims[:, None] - car.rims, axis=-1).max(axis=-1).min(axis=1)
        print(f"{car.name}: {len(found)} pairs, focal length {focal_error:+.1%},", end=" ")
        print(f"{len(rims)} rims within {gaps.max(initial=0):.2%} of the length")
        for photo in (render_photo(car, n, size=FRAME_SIZE) for n in range(PHOTOS_A_CAR)):
            if pair := find_wheel_pair(photo.picture.pixels, Box.around(photo.silhouette)):
                lens = photo.camera.K[:2, 2], FRAME_SIZE[0]
                both = poses_from_rims(pair, rims, *lens), poses_without_model(pair, 1, *lens)
                errors_deg.append([_rotation_error_deg(poses, photo.camera) for poses in both])
    print(f"{len(errors_deg)} of {PHOTOS_A_CAR * len(SAMPLE_CARS)} photos gave a pair")
    for name, errors in zip(("through rims", "model-free"), np.transpose(errors_deg), strict=True):
        print(f"rotation error {name}: median {np.median(errors):.2f}°, worst {errors.max():.2f}°")


def _rotation_error_deg(hypotheses: list[Camera], truth: Camera) -> float:
    turns = Rotation.from_matrix([camera.R @ truth.R.T for camera in hypotheses])
    return float(np.degrees(turns.magnitude().min()))


if __name__ == "__main__":
    measures = {"samples": samples, "street": street, "studio": studio}
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("paths", nargs="*", type=Path)
    arguments = parser.parse_args()
    measures[arguments.measure](*arguments.paths)
