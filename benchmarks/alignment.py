"""How long one model takes to be laid over a photo that is prepared. `speed` runs this."""

import time
from pathlib import Path

import numpy as np

from benchmarks.built import built_catalogue
from carsite.vision.images import decode_image
from recognition.matching import starts
from recognition.matching.fitting import fit_model
from recognition.matching.recognize import find_scenes


def seconds(photos: str) -> list[float]:
    """The mean over every photo and model: from the usual starts, and from all of them."""
    catalogue = built_catalogue()
    models = [catalogue.templates(entry) for entry in catalogue.entries]
    for templates in models:
        for index in range(len(templates)):
            templates[index]  # a worker prepares each view once, for all photos
    means = []
    for initialisers in starts.QUICK, starts.QUICK | starts.COSTLY:
        times = []
        for path in sorted(Path(photos).iterdir()):
            scene = find_scenes(decode_image(path))[0]
            for index, templates in enumerate(models):
                started = time.perf_counter()
                fit_model(scene, templates, initialisers)
                if index:  # the first model prepares the photo
                    times.append(time.perf_counter() - started)
        means.append(float(np.mean(times[len(models) :])))  # the first photo loads the loops
    return means
