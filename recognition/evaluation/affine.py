"""The paper's `chamfer_2d` baseline: the nearest view's flat curves, under an affine map."""

import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.chamfer import HUBER_PX, EdgeField, nearest_edges
from recognition.matching.edge_scores import paper_distances
from recognition.matching.pose import Pose

STEPS = 20


def affine_chamfer(flat: Array, posed: Array, field: EdgeField) -> float:
    """Dc of a view's pixels (N, 2), mapped to where the 3D pose puts them and then onto edges."""
    points = np.column_stack([flat - flat.mean(axis=0), np.ones(len(flat))])
    affine = np.linalg.lstsq(points, posed)[0]
    for _ in range(STEPS):
        pixels = points @ affine
        targets = field.points[nearest_edges(pixels, field)]
        gaps = np.linalg.norm(targets - pixels, axis=1, keepdims=True)
        roots = np.sqrt(HUBER_PX / np.maximum(gaps, HUBER_PX))
        affine = np.linalg.lstsq(points * roots, targets * roots)[0]
    # With no nearness, a pose is an affine map of (x, y, 1).
    pose = Pose(np.vstack([affine.T, np.zeros(3)]), 0.0, 0.0, 1.0, 0.0, 0.0, 0.0)
    return paper_distances(pose, points, points, field)[0]
