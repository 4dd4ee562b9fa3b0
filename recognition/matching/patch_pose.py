"""A first pose from network patches that match between the photo and a frame."""

import numba
import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.pose import USUAL_NEARNESS, Pose, Pulls, extent, improve, project, turned
from recognition.matching.scene import Scene
from recognition.matching.template import Template, Templates

VIEWS_TRIED = 3
VIEWS_POOLED = 3
MIN_MATCHES = 8
SHARPNESS = 15.0  # of the blend, by cosine, that places a match between patch centres
FIT_SCALES_PX = np.array([120.0, 80, 60, 40, 30, 20, 20, 20])
INLIER_PX = 20.0
WIDEST_LENS = 0.5  # focal length in photo widths


def pose_from_patches(scene: Scene, templates: Templates, centre: Array) -> Pose:
    """Robust PnP with each likely frame, then with those round the best of these poses."""
    matches: dict[Template, tuple[Array, Array]] = {}

    def solve(start: Pose, views: list[Template]) -> tuple[float, Pose]:
        matches.update({view: match_patches(scene, view) for view in views if view not in matches})
        points, pixels = (
            np.concatenate([matches[view][part] for view in views]) for part in (0, 1)
        )
        if len(points) < MIN_MATCHES:
            return 0.0, start
        pose = fit_points(start, points, pixels, FIT_SCALES_PX)
        misses = np.linalg.norm(project(pose, points) - pixels, axis=1)
        return float(np.exp(-((misses / INLIER_PX) ** 2)).sum()), pose

    likely = templates.likest(scene.layout, VIEWS_TRIED)
    solved = [solve(boxed_pose(scene, view, centre), [view]) for view in likely]
    _, best = max(solved, key=lambda each: each[0])
    return solve(best, templates.nearest(best.camera, VIEWS_POOLED))[1]


def boxed_pose(scene: Scene, view: Template, centre: Array) -> Pose:
    """The frame's own viewpoint, moved and scaled until the car fills its box in the photo."""
    plain = Pose.of(view.camera)._replace(scale=1.0, nearness=USUAL_NEARNESS)
    widest_px = WIDEST_LENS * max(scene.picture.size) * scene.crop.from_upload[0, 0]
    return fill_box(plain, view.sparse[0], np.reshape(scene.car_box, (2, 2)), centre, widest_px)


@numba.njit(cache=True, nogil=True, fastmath=True)
def fill_box(plain: Pose, points: Array, box: Array, centre: Array, widest_px: float) -> Pose:
    least, greatest = extent(plain, points)
    scale = np.sqrt(np.prod((box[1] - box[0]) / (greatest - least)))
    nearness = min(USUAL_NEARNESS, scale / widest_px)
    x, y = (box[0] + box[1]) / 2 - centre
    R = turned(plain.R, np.array([-y, x, 0]) / np.sqrt(x**2 + y**2 + (scale / nearness) ** 2))
    gaps = box - extent(Pose(R, 0.0, 0.0, scale, nearness, centre[0], centre[1]), points)
    shift_x, shift_y = (gaps[0] + gaps[1]) / (2 * scale)
    return Pose(R, shift_x, shift_y, scale, nearness, centre[0], centre[1])


def match_patches(scene: Scene, view: Template) -> tuple[Array, Array]:
    """Mutual nearest neighbours, as points (N, 3) on the car and pixels (N, 2) in the photo."""
    cosines = scene.part_cosines(view)
    best = cosines.argmax(axis=1)
    mutual = cosines.argmax(axis=0)[best] == np.arange(len(best))
    cosines, best = cosines[mutual], best[mutual]
    rows, columns = np.divmod(np.arange(cosines.shape[1]), scene.patch_pixels.shape[1])
    around = (np.abs(rows - rows[best, None]) <= 1) & (np.abs(columns - columns[best, None]) <= 1)
    blend = around * np.exp(SHARPNESS * cosines)
    pixels = blend @ scene.patch_pixels.reshape(-1, 2) / blend.sum(axis=1, keepdims=True)
    return view.patch_points[mutual], pixels


@numba.njit(cache=True, nogil=True, fastmath=True)
def fit_points(pose: Pose, points: Array, pixels: Array, scales_px: Array) -> Pose:
    """Pull points (N, 3) onto pixels (N, 2), heeding ever fewer of those that disagree."""
    axes = np.zeros((2 * len(points), 2))
    axes[: len(points), 0] = 1
    axes[len(points) :, 1] = 1
    points, pixels = np.vstack((points, points)), np.vstack((pixels, pixels))
    for scale_px in scales_px:
        misses = np.sum((project(pose, points) - pixels) ** 2, axis=1)
        pulls = Pulls(points, pixels, axes, 1 / (1 + misses / scale_px**2) ** 2)
        pose = improve(pose, pulls, scale_px**2 / 4)
    return pose
