"""Measure the clusters of unknown cars, on the photos that `recognize` has left in the data folder.

python -m benchmarks.clusters        each photo's folder is its true model, or "other"

The clustering never sees the catalogue, so every model can play the unknown one. Photos in
"other" have no true model: they count against a cluster that they join.
"""

import os
from collections import Counter

import django
import numpy as np

from recognition.clustering import cluster_cars
from recognition.matching.answers import OTHER
from reconstruction.geometry.file_names import path_of


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
    django.setup()
    from recognition import clusters, looks
    from recognition.models import Photo

    seen = Photo.objects.filter(clusters.SEEN).order_by("pk", "-arrivals")
    columns = "pk", "arrivals__path", "answer__detection__look__appearance"
    first = {pk: (path, vector) for pk, path, vector in seen.values_list(*columns)}
    paths, vectors = zip(*first.values(), strict=True)
    truth = np.array([path_of(path).parent.name for path in paths])
    found = cluster_cars(looks.vectors_of(vectors))
    counts = [Counter(truth[rows]) for rows in found if len(rows) >= clusters.MIN_PHOTOS]
    named = [(*count.most_common(1)[0], count.total()) for count in counts]
    named = [(model, right, size) for model, right, size in named if model != OTHER]
    largest = {model: right for model, right, _ in sorted(named)}
    print(f"{len(truth)} photos, {np.sum(truth == OTHER)} of them other")
    print(f"{len(largest)} of {len({*truth} - {OTHER})} models lead {len(named)} clusters")
    print(f"purity {sum(right for _, right, _ in named) / sum(size for *_, size in named):.3f}")
    print(f"in their model's largest cluster {sum(largest.values()) / np.sum(truth != OTHER):.3f}")


if __name__ == "__main__":
    main()
