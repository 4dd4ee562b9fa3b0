"""What is known of each module in `modules` without importing torch."""

from dataclasses import dataclass

import numpy as np

from carsite.vision.weights import DETECTOR, EMBEDDER, SEGMENTER, Network

EMBEDDER_SIZE = (224, 224)
# Most of a car's outline is level, so height is where the network's resolution pays.
SEGMENTER_SIZE = (512, 768)
SAM_LEVELS = [  # channels, rows and columns of each feature map
    (channels, SEGMENTER_SIZE[1] // stride, SEGMENTER_SIZE[0] // stride)
    for channels, stride in ((32, 4), (64, 8), (256, 16))
]
ANY = -1


@dataclass(frozen=True)
class Part:
    network: Network
    inputs: tuple[tuple[type, tuple[int, ...]], ...]  # each one's type and shape


PARTS = {
    "Detector": Part(DETECTOR, ((np.uint8, (ANY, ANY, 3)),)),
    "Embedder": Part(EMBEDDER, ((np.uint8, (*EMBEDDER_SIZE[::-1], 3)),)),
    "MaskEncoder": Part(SEGMENTER, ((np.uint8, (*SEGMENTER_SIZE[::-1], 3)),)),
    "MaskDecoder": Part(
        SEGMENTER,
        (
            *((np.float32, (1, *level)) for level in SAM_LEVELS),
            (np.float32, (ANY, 2)),
            (np.int64, (ANY,)),
        ),
    ),
}
