"""Ask SigLIP about a picture in words. The phrases' vectors ship, so no text network is run.

To rebuild them after changing a phrase: python -m carsite.vision.prompts
"""

from functools import cache
from pathlib import Path

import numpy as np

from carsite.vision.arrays import Array, unit

VECTORS = Path(__file__).with_name("prompts.npz")
PHRASES = {
    "front": (
        "a photo of the front of a car.",
        "a car seen from the front, with its grille and headlights.",
        "front view of a car.",
    ),
    "rear": (
        "a photo of the back of a car.",
        "a car seen from behind, with its trunk and tail lights.",
        "rear view of a car.",
    ),
    "whole car": (
        "a photo of a car.",
        "a photo of a whole car, seen from outside.",
        "a photo of a parked suv, van or pickup truck.",
    ),
    "interior": (
        "a photo of the interior of a car.",
        "a photo of a car's dashboard and steering wheel.",
        "a photo of car seats.",
    ),
    "engine": ("a photo of a car's engine bay.", "a close-up photo of an engine."),
    "wheel": ("a close-up photo of a car's wheel.", "a close-up photo of an alloy wheel and tire."),
    "lamp": ("a close-up photo of a car's headlight.", "a close-up photo of a car's tail light."),
    "detail": (
        "a close-up photo of a car's badge and grille.",
        "a close-up photo of a car's door handle.",
        "a close-up photo of a car's side mirror.",
    ),
}


def likeness(vectors: Array, topic: str) -> Array:
    """The cosine between picture vectors (..., D) and one topic of PHRASES."""
    return vectors @ _vectors()[topic]


@cache
def _vectors() -> dict[str, Array]:
    with np.load(VECTORS) as stored:
        return {topic: stored[topic].astype(np.float32) for topic in PHRASES}


def _rebuild() -> None:
    from carsite.vision.networks.modules import embed_phrases

    means = {topic: unit(embed_phrases(phrases).mean(axis=0)) for topic, phrases in PHRASES.items()}
    np.savez(
        VECTORS, allow_pickle=False, **{topic: means[topic].astype(np.float16) for topic in means}
    )


if __name__ == "__main__":
    _rebuild()
