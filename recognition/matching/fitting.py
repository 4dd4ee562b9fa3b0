"""Lay one build over one car: every start is aligned, and the best fit wins."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from recognition.matching.chamfer import Settings, align
from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.pose import Pose
from recognition.matching.scene import Scene
from recognition.matching.starts import Initialiser
from recognition.matching.template import Template, Templates

COARSE_SCALES_PX = np.geomspace(12, 4, 18)
FINE_SCALES_PX = np.geomspace(5, 2, 16)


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

    def aligned(pose: Pose, start: str, scales_px: np.ndarray) -> Fit:
        [view] = templates.nearest(pose.camera)
        pose = align(pose, *view.sparse, scene.field, scales_px, settings)
        return Fit(
            pose, view, start, float(matches_over_chance(pose, *view.sparse, scene.field).mean())
        )

    coarse = best_of(
        aligned(pose, start, COARSE_SCALES_PX)
        for start, initialiser in initialisers.items()
        for pose in initialiser(scene, templates)
    )
    return coarse and aligned(coarse.pose, coarse.start, FINE_SCALES_PX)


def best_of(fits: Iterable[Fit | None]) -> Fit | None:
    return max(filter(None, fits), key=lambda fit: fit.quality, default=None)
