"""Lay one build over one car: every start is tried, and the best fit wins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import Settings, align
from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.pose import Pose
from recognition.matching.scene import Scene
from recognition.matching.starts import Initialiser
from recognition.matching.template import Template, Templates

FIRST_SCALES_PX, COARSE_SCALES_PX = np.split(np.geomspace(12, 4, 18), [4])
FINE_SCALES_PX = np.geomspace(5, 2, 16)
FINALISTS = 3  # the first steps already show which starts lead nowhere


@dataclass(frozen=True, eq=False)
class Fit:
    pose: Pose
    view: Template
    start: str
    quality: float  # share of the curve points on a matching edge, beyond chance


def fit_model(
    scene: Scene,
    templates: Templates,
    initialisers: Mapping[str, Initialiser],
    settings: Settings = Settings(),  # noqa: B008
) -> Fit | None:
    """None if no initialiser has a pose to offer."""

    def aligned(pose: Pose, start: str, scales_px: Array) -> Fit:
        [view] = templates.nearest(pose.camera)
        pose = align(pose, *view.sparse, scene.field, scales_px, settings)
        quality = matches_over_chance(pose, *view.sparse, scene.field).mean()
        return Fit(pose, view, start, float(quality))

    begun = (
        aligned(pose, start, FIRST_SCALES_PX)
        for start, initialiser in initialisers.items()
        for pose in initialiser(scene, templates)
    )
    finalists = nlargest(FINALISTS, begun, key=lambda fit: fit.quality)
    best = best_of(aligned(fit.pose, fit.start, COARSE_SCALES_PX) for fit in finalists)
    return best and aligned(best.pose, best.start, FINE_SCALES_PX)


def best_of(fits: Iterable[Fit | None]) -> Fit | None:
    return max(filter(None, fits), key=lambda fit: fit.quality, default=None)
