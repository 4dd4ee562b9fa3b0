"""The stored form of what recognition saw of a car."""

from collections.abc import Iterable
from io import BytesIO

import numpy as np
import PIL.Image

from carsite.vision.arrays import Array
from recognition.matching.answers import Answer
from recognition.models import Detection, Look

VECTOR_TYPE = "<f2"  # 1.5 kB a car; no cosine moves by 0.001


def store(detection: Detection, answer: Answer) -> None:
    look = Look(detection=detection)
    if answer.appearance is not None:
        look.appearance = answer.appearance.astype(VECTOR_TYPE).tobytes()
    if answer.edge_map is not None:
        png = BytesIO()
        PIL.Image.fromarray(answer.edge_map.pixels > 0).save(png, "PNG", compress_level=1)
        look.edge_map, look.edge_box = png.getvalue(), list(map(float, answer.edge_map.box))
    look.save(force_insert=True)


def vectors_of(stored: Iterable[bytes | memoryview]) -> Array:
    """(N, D) from one or more values of `Look.appearance`."""
    return np.array([np.frombuffer(each, VECTOR_TYPE) for each in stored], np.float32)
