"""Sorts cars by their looks into clusters that should each be one model. This needs no Django."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from carsite.vision.arrays import Array
from recognition.matching.reference import default_reference

SAME_MODEL_DISTANCE = 0.5  # mean cosine distance; on real photos, look-alikes merge above it
MOST_AT_ONCE = 6000  # cars; their distances take 150 MB
SPLIT_ROUNDS = 10  # of two-means, which has all but settled by then


def cluster_cars(vectors: Array) -> list[Array]:
    """The rows of each cluster, from the network's vectors (N, D). A lone car is a cluster too."""
    looks = default_reference().distinctive(vectors)
    parts = _parts(looks, np.arange(len(looks)))
    return [part[members] for part in parts for members in _linked(looks[part])]


def _linked(looks: Array) -> list[Array]:
    """Average linkage, which does not chain from one model to the next as single linkage does."""
    if len(looks) < 2:
        return [np.arange(len(looks))]
    distances = 1 - (looks @ looks.T)[np.triu(np.ones((len(looks),) * 2, bool), 1)]
    numbers = fcluster(linkage(distances.clip(0), "average"), SAME_MODEL_DISTANCE, "distance")
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]


def _parts(looks: Array, rows: Array) -> list[Array]:
    """Linkage takes memory by the square, so a crowd is first cut where it is thinnest."""
    if len(rows) <= MOST_AT_ONCE:
        return [rows]
    side = _two_means(looks[rows])
    return _parts(looks, rows[side]) + _parts(looks, rows[~side])


def _two_means(looks: Array) -> Array:
    """(N,) bool, with some on each side even if all are alike."""
    side = np.arange(len(looks)) % 2 == 0
    for _ in range(SPLIT_ROUNDS):
        one, another = looks[side].mean(axis=0), looks[~side].mean(axis=0)
        nearer = (looks - (one + another) / 2) @ (one - another) > 0
        side = nearer if 0 < nearer.sum() < len(looks) else side
    return side
