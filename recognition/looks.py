"""The stored form of what recognition saw of a car."""

from collections.abc import Iterable

import numpy as np

from carsite.vision.arrays import Array
from recognition.matching.answers import Answer
from recognition.models import Detection, Look

VECTOR_TYPE = "<f2"  # 1.5 kB a car; no cosine moves by 0.001


def store(detection: Detection, answer: Answer) -> None:
    look = Look(detection=detection)
    if answer.appearance is not None:
        look.appearance = answer.appearance.astype(VECTOR_TYPE).tobytes()
    look.save(force_insert=True)


def vectors_of(stored: Iterable[bytes | memoryview]) -> Array:
    """(N, D) from one or more values of `Look.appearance`."""
    return np.array([np.frombuffer(each, VECTOR_TYPE) for each in stored], np.float32)
