"""Find each frame's camera from silhouettes, feature matches and wheels (section 3.2)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter, call

import numpy as np

from carsite.vision.arrays import Array, cross, unit
from carsite.vision.camera import UP
from carsite.vision.parallel import in_parallel
from carsite.vision.wheels import WheelPair
from reconstruction.geometry.circle_fit import FINE_NOISE, adjust, fit_circle, fit_swinging
from reconstruction.geometry.matches import Matches, Triples, match_neighbours
from reconstruction.geometry.model import FocalEstimate
from reconstruction.geometry.rims import Rims, locate_rims
from reconstruction.geometry.shots import Shot, usual_size
from reconstruction.geometry.tangency import Tangency
from reconstruction.geometry.turntable import Turntable
from reconstruction.geometry.wheel_calibration import calibrate_from_wheels

MATCH_GATE = 4  # in noise units; matches further from their epipolar line are wrong
# A fit is judged by its matches only over short steps, and only if there are enough of them.
MATCHED_STEP, MIN_MATCHES = np.radians(35), 100
WHEEL_FOCAL_NOISE = 0.05  # relative
MIN_SQUASH = 0.06  # rims measure this far from round only where the pixels are not square
GROUND_QUANTILE = 0.2  # the lower tangents mostly touch the tyres, a little above the floor


@dataclass(frozen=True, eq=False)
class Calibration:
    """Pixels are those of the sequence's usual frame size, and points are in the table's frame."""

    table: Turntable
    extent_px: float  # the car's widest
    tangency_px: float
    frame_tangency_px: Array  # (V,)
    matches_fitting: float  # share of the feature matches that lie on their epipolar lines
    ground_z: float
    rims: Array  # (W, 2, 3)
    estimates: tuple[FocalEstimate, ...]

    @property
    def misfit(self) -> float:
        """The tangency residual as a share of the car's extent."""
        return self.tangency_px / self.extent_px


def calibrate(shots: Sequence[Shot], swinging: bool = False) -> Calibration:
    """With `swinging`, the camera may rise and fall as it goes round."""
    size = usual_size([shot.size for shot in shots])
    tangency = Tangency([shot.outline for shot in shots])
    noise_px = FINE_NOISE * tangency.extent_px
    matches = match_neighbours(in_parallel(attrgetter("features"), shots))
    fit = partial(fit_swinging if swinging else fit_circle, tangency, matches, size)
    # The fit needs no wheels, and leaves the other cores free to find them.
    searches = [partial(getattr, shot, "wheels") for shot in shots]
    rough, *_ = in_parallel(call, [fit, *searches])
    wheels = [shot.wheels for shot in shots]
    from_wheels = calibrate_from_wheels([pair for pair in wheels if pair], size, free_centre=True)
    table = _refine(
        _with_round_rims(rough, wheels), tangency, matches, wheels, from_wheels, noise_px
    )

    pairs = tangency.usable_pairs(table)
    misses = np.abs(tangency.residuals_px(table, pairs))
    close = matches[np.cos(np.diff(table.angles[matches.frames])[:, 0]) > np.cos(MATCHED_STEP)]
    fitting = np.abs(close.residuals_px(table)) < MATCH_GATE * noise_px
    frames = range(len(shots))
    estimates = from_wheels, _estimate("silhouettes", rough), _estimate("joint", table)
    return Calibration(
        table,
        tangency.extent_px,
        _median(misses),
        np.array([_median(misses[(pairs == frame).any(axis=1)]) for frame in frames]),
        float(fitting.mean()) if len(fitting) >= MIN_MATCHES else 1.0,
        _ground_z(tangency.frontier_points(table, pairs)),
        locate_rims(table.cameras, wheels).points,
        tuple(estimate for estimate in estimates if estimate),
    )


def _refine(
    start: Turntable,
    tangency: Tangency,
    matches: Matches,
    wheels: Sequence[WheelPair | None],
    from_wheels: FocalEstimate | None,
    noise_px: float,
) -> Turntable:
    """One fit to the tangents, the matches, the rims' tracks and the wheels' focal length."""
    pairs = tangency.usable_pairs(start)
    inliers = matches[np.abs(matches.residuals_px(start)) < MATCH_GATE * noise_px]
    triples = Triples.of(inliers)
    rims = locate_rims(start.cameras, wheels)
    wheel_focal_px = np.array([from_wheels.focal_px] if from_wheels else [])

    def residuals(table: Turntable) -> Array:
        pixels = np.r_[
            tangency.residuals_px(table, pairs).ravel(),
            inliers.residuals_px(table),
            triples.residuals_px(table),
            _track_residuals_px(table, rims),
        ]
        return np.r_[pixels / noise_px, np.log(table.focal_px / wheel_focal_px) / WHEEL_FOCAL_NOISE]

    return adjust(start, residuals)


def _track_residuals_px(table: Turntable, rims: Rims) -> Array:
    """How far each rim point, triangulated anew, lies from the rays that saw it."""
    if not rims.tracks:
        return np.empty(0)
    frames, pixels = (np.concatenate(part) for part in zip(*rims.tracks, strict=True))
    lengths = [len(seen) for seen, _ in rims.tracks]
    starts, centres = np.cumsum([0, *lengths[:-1]]), table.centres[frames]
    rays = unit(table.rays(frames, pixels))
    across = np.eye(3) - rays[:, :, None] * rays[:, None]
    sums = (np.add.reduceat(part, starts) for part in (across, across @ centres[..., None]))
    points = np.linalg.solve(*sums)[..., 0].repeat(lengths, axis=0)
    return cross(unit(points - centres), rays).ravel() * table.focal_px


def _with_round_rims(table: Turntable, wheels: Sequence[WheelPair | None]) -> Turntable:
    """Silhouettes cannot tell a tall car from tall pixels, but rims can."""
    squash = [_squash(table, frame, pair) for frame, pair in enumerate(wheels) if pair]
    side_on = [ratio for ratio, facing in squash if facing > np.cos(np.radians(35))]
    if len(side_on) < 3 or abs(np.log(aspect := _median(np.array(side_on)))) < MIN_SQUASH:
        return table
    pitch, pan, roll = table.attitude
    attitude = np.array([np.arctan(np.tan(pitch) / aspect), pan, roll / aspect])
    return replace(table, aspect=aspect, attitude=attitude)


def _squash(table: Turntable, frame: int, pair: WheelPair) -> tuple[float, float]:
    """The rims' height over their width in their own plane, and how squarely it faces us."""
    camera = table.cameras[frame]
    rays = camera.rays(pair.points)
    hubs = unit(rays.sum(axis=1)) / np.linalg.norm(rays[:, 0] - rays[:, 1], axis=1, keepdims=True)
    along = unit((hubs[1] - hubs[0]) * [1, 1, 0])
    normal = cross(along, UP)
    ratios = []
    for ellipse in pair.left, pair.right:
        outline = camera.rays(ellipse.outline())
        on_plane = outline / (outline @ normal)[:, None]
        ratios.append(np.ptp(on_plane @ UP) / np.ptp(on_plane @ along))
    return float(np.mean(ratios)), float(abs(unit(hubs.sum(axis=0)) @ normal))


def _ground_z(frontier: Array) -> float:
    return (
        float(np.quantile(frontier[..., 2].min(axis=1), GROUND_QUANTILE)) if len(frontier) else 0.0
    )


def _estimate(source: str, table: Turntable) -> FocalEstimate:
    return FocalEstimate(source, table.focal_px, table.centre_px)


def _median(values: Array) -> float:
    return float(np.median(values)) if values.size else np.inf
