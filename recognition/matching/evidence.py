"""The scores that a verifier sees once a model is aligned."""

import numpy as np

from recognition.matching.edge_scores import matches_over_chance
from recognition.matching.fitting import Fit
from recognition.matching.scene import Scene
from recognition.matching.template import Templates


def evidence(scene: Scene, fit: Fit, templates: Templates) -> dict[str, float]:
    view = fit.view
    return {
        "curves": float(
            np.mean(matches_over_chance(fit.pose, view.points, view.tangents, scene.field))
        )
    }
