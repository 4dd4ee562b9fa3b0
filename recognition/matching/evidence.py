"""The scores that a verifier sees once a model is aligned."""

import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.fitting import Fit
from recognition.matching.pose import Pose, project
from recognition.matching.scene import Scene
from recognition.matching.template import Template, Templates

LEAST_SEEN = 0.5  # a car cut off by more than half is judged as if the rest of that half had missed
LEAST_WEIGHT = 0.01
PATCH_REACH_PX = 35  # about one patch
MAX_SMALLNESS = 2.0  # the verifier was fitted on no smaller cars
SHARP_CAR_PX = 130_000  # a smaller car is enlarged, which leaves it fewer and rougher edges


def evidence(scene: Scene, templates: Templates, fit: Fit, telling: Array) -> dict[str, float]:
    """`telling` (N,) says how well each point of the fit's view tells the model from others."""
    beyond_chance = matches_over_chance(fit.pose, fit.view.points, fit.view.tangents, scene.field)
    pixels = project(fit.pose, fit.view.points)
    seen = np.all((pixels >= 0) & (pixels < scene.crop.size), axis=1)
    around = templates.nearest(fit.pose.camera, 2)

    def mean(weights: Array) -> float:
        return float(
            beyond_chance @ (weights * seen) / max(weights @ seen, LEAST_SEEN * weights.sum())
        )

    return {
        "curves": mean(np.ones(len(telling))),
        "telling curves": mean(telling**2 + LEAST_WEIGHT),
        "shared curves": float(1 - telling.mean()),
        "parts": float(np.mean([_parts_likeness(scene, fit.pose, view) for view in around])),
        "smallness": float(np.clip(np.log(SHARP_CAR_PX / scene.box.area), 0, MAX_SMALLNESS)),
    }


def _parts_likeness(scene: Scene, pose: Pose, view: Template) -> float:
    """How alike the patches are that the pose brings together. This is high for any car seen as
    the turntable saw it, so the verifier uses it to discount the other scores."""
    gaps = project(pose, view.patch_points)[:, None] - scene.patch_pixels.reshape(-1, 2)
    near = np.einsum("ijk,ijk->ij", gaps, gaps) < PATCH_REACH_PX**2
    best = np.where(near, scene.part_cosines(view), -1).max(axis=1)[near.any(axis=1)]
    return float(best.mean()) if len(best) else 0.0
