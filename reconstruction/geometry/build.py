"""From the frames of one turn to a curve model."""

from collections.abc import MutableMapping, Sequence
from functools import partial

import numpy as np

from carsite.vision.arrays import Mask
from carsite.vision.camera import Camera
from carsite.vision.images import transform
from carsite.vision.parallel import in_parallel
from carsite.vision.progress import Progress, silent
from carsite.vision.weights import EMBEDDER
from reconstruction.geometry.calibration import Calibration
from reconstruction.geometry.car_frame import CarFrame, facing_forward, place_car
from reconstruction.geometry.checks import check_frames, check_turn
from reconstruction.geometry.curves import ViewCurves, reconstruct_curves
from reconstruction.geometry.frames import Frame
from reconstruction.geometry.hull import carve_hull
from reconstruction.geometry.model import CurveModel, FrameQuality, Patches, Quality, RealSize, View
from reconstruction.geometry.ordering import calibrate_in_order
from reconstruction.geometry.real_size import fitted_to_curves, in_real_size
from reconstruction.geometry.selection import select_frames
from reconstruction.geometry.shots import Shot, prepare_shots
from reconstruction.geometry.silhouettes import iou
from reconstruction.geometry.stages import Stages
from reconstruction.geometry.strangers import of_one_car
from reconstruction.geometry.tracing import trace_edges
from reconstruction.geometry.volume import Volume, coarser

HULL_VOXELS = 200  # along the car: about 2 cm
DEPTH_SHRINK = 4  # working pixels to one of a depth map, which is about a voxel
HULL_MARGIN = 0.03  # car lengths


def build_curve_model(
    frames: Sequence[Frame],
    report: Progress = silent,
    *,
    store: MutableMapping[str, bytes] | None = None,
    size: RealSize = RealSize(),
    flip_front: bool = False,
) -> CurveModel:
    """Reconstruct one car's view-based 3D curves (Ramnath et al., section 3).

    `store` keeps the stages' results, so that a later build reruns only what has changed.
    """
    stages, warnings = Stages(report, store), list[str]()
    shots = prepare_shots(select_frames(frames, warnings), stages, warnings)
    shots, calibration = calibrate_in_order(of_one_car(shots, warnings), stages, warnings)
    check_turn(calibration, warnings)

    stages.report("hull", 0, len(shots))
    car, cameras = _car_cameras(shots, calibration, flip_front)
    masks, hull = _carve_and_mend(shots, cameras, car, stages)
    traces = in_parallel(trace_edges, [shot.crop.pixels for shot in shots], masks, cameras)
    curves = reconstruct_curves(traces, hull, stages.report)

    parts = shots, cameras, calibration.table.angles_deg, masks, curves.views
    views = tuple(in_parallel(partial(_view, hull=hull, skin=curves.skin), *parts))
    model = CurveModel(
        views=views,
        hull=hull.mesh(),
        rims=car.points(calibration.rims),
        length=1.0,
        in_metres=False,
        signature=np.array([shot.description.vector for shot in shots], np.float16),
        networks={EMBEDDER.repo: EMBEDDER.revision},
        quality=_quality(shots, views, calibration, stages, warnings),
    )
    return in_real_size(fitted_to_curves(model), size)


def _car_cameras(
    shots: list[Shot], calibration: Calibration, flip: bool
) -> tuple[CarFrame, list[Camera]]:
    """The car frame, and the cameras from it to the working crops."""
    cameras = [
        camera.warped(np.linalg.inv(shot.crop_to_common))
        for shot, camera in zip(shots, calibration.table.cameras, strict=True)
    ]
    car = place_car([shot.mask for shot in shots], cameras, calibration.ground_z, calibration.rims)
    car = facing_forward(car, cameras, np.array([shot.description.vector for shot in shots]))
    car = car.turned_round() if flip else car
    return car, [car.camera(camera) for camera in cameras]


def _carve_and_mend(
    shots: list[Shot], cameras: list[Camera], car: CarFrame, stages: Stages
) -> tuple[list[Mask], Volume]:
    corners = car.corners(HULL_MARGIN)
    hull = carve_hull([shot.mask for shot in shots], cameras, corners, HULL_VOXELS, 0)

    def mended(shot: Shot, camera: Camera) -> Mask:
        return shot.mask if shot.silhouette.source == "given" else hull.mend(shot.mask, camera)

    return in_parallel(mended, shots, cameras, stage="hull", report=stages.report), hull.solid


def _view(
    shot: Shot,
    camera: Camera,
    angle_deg: float,
    mask: Mask,
    curves: ViewCurves,
    hull: Volume,
    skin: Volume,
) -> View:
    grid = shot.description
    pixels = transform(shot.crop.from_upload, grid.pixels.reshape(-1, 2))
    columns, rows = np.rint(pixels).astype(int).clip(0, np.array(shot.crop.size) - 1).T
    on_car = mask[rows, columns]
    points = camera.centre + skin.cast(camera, pixels)[0][:, None] * camera.rays(pixels)
    depth = hull.depth_map(*coarser(camera, shot.crop.size, DEPTH_SHRINK))
    return View(
        name=shot.frame.name,
        size=shot.size,
        camera=camera.warped(np.linalg.inv(shot.crop.from_upload)),
        angle_deg=float(angle_deg),
        box=shot.crop.box,
        silhouette=mask,
        curves=curves.refined,
        raw_curves=curves.raw,
        depth=depth.astype(np.float16),
        patches=Patches(
            np.concatenate(grid.tokens)[on_car].astype(np.float16),
            points[on_car].astype(np.float32),
        ),
    )


def _quality(
    shots: list[Shot],
    views: Sequence[View],
    calibration: Calibration,
    stages: Stages,
    warnings: list[str],
) -> Quality:
    kept, traced = np.array(
        [(len(view.curves.points), len(view.raw_curves.points)) for view in views]
    ).T
    frames = tuple(
        FrameQuality(
            shot.frame.name,
            float(calibration.frame_tangency_px[index] / shot.to_common[0, 0]),
            iou(shot.mask, views[index].silhouette),
            float(kept[index] / max(traced[index], 1)),
            shot.silhouette.source,
        )
        for index, shot in enumerate(shots)
    )
    share = float(kept.sum() / max(traced.sum(), 1))
    check_frames(frames, share, warnings)
    stages.report("curves", 1, 1)
    return Quality(
        frames,
        calibration.tangency_px,
        share,
        calibration.estimates,
        tuple(warnings),
        dict(stages.seconds),
    )
