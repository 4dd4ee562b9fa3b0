"""The one place that loads and runs the pretrained networks. Arrays in, arrays out."""

from collections.abc import Sequence

import numpy as np

from carsite.vision.arrays import Array, Image, unit
from carsite.vision.box import Box, Click
from carsite.vision.networks.parts import EMBEDDER_SIZE, PARTS, SEGMENTER_SIZE
from carsite.vision.networks.runtime import runner

__all__ = ["EMBEDDER_SIZE", "SEGMENTER_SIZE"]

SAM_PROMPT_SIDE = 1024  # SAM reads prompts on this grid, whatever the picture's size
SAM_CORNER_LABELS = [2, 3]


def detect_vehicles(image: Image) -> tuple[Array, Array]:
    """DETR's 100 guesses: belief (100,), and left, top, right, bottom (100, 4) from 0 to 1."""
    belief, boxes = runner("Detector")(image)
    centre, extent = boxes[:, :2], boxes[:, 2:]
    return belief, np.hstack([centre - extent / 2, centre + extent / 2]).clip(0, 1)


def encode_for_segmenting(image: Image) -> list[Array]:
    """SAM's feature maps of a picture of `SEGMENTER_SIZE`. This is its costly half."""
    return runner("MaskEncoder")(image)


def segment(features: list[Array], box: Box | None, clicks: Sequence[Click] = ()) -> Array:
    """SAM's logits, at a quarter of the picture's size, for the object in a box or under clicks."""
    pixels = np.reshape([*(xy for click in clicks for xy in click[:2]), *(box or ())], (-1, 2))
    labels = [int(click.inside) for click in clicks] + (SAM_CORNER_LABELS if box else [])
    points = (pixels / SEGMENTER_SIZE * SAM_PROMPT_SIDE).astype(np.float32)
    return runner("MaskDecoder")(*features, points, np.array(labels, np.int64))[0]


def embed(image: Image) -> tuple[Array, Array]:
    """SigLIP on `EMBEDDER_SIZE`: a unit vector (768,), and unit patch tokens (14, 14, 768)."""
    vector, tokens = runner("Embedder")(image)
    return unit(vector), unit(tokens)


def prepare_all() -> None:
    """Download and convert every network now, so that no job has to."""
    for name in PARTS:
        runner(name)
