"""Measure recognition on photos as people take them, with the models in the data folder.

python -m benchmarks.photos street PHOTOS TRUTH.json
python -m benchmarks.photos altered PHOTOS [EVERY] [ALTERATION...]     subfolders are labels
"""

import json
import sys
from collections import Counter
from pathlib import Path

import cv2
import numpy as np
import skimage.data

from benchmarks.built import built_catalogue
from carsite.vision.arrays import Image
from carsite.vision.box import Box
from carsite.vision.images import Picture, decode_image, resize
from recognition.matching.answers import OTHER
from recognition.matching.recognize import recognize

TILE_PX = 150


def street(photos: str, truth: str) -> None:
    catalogue, labels, boxed = built_catalogue(), Counter(), 0
    for name, known in json.loads(Path(truth).read_text()).items():
        for answer in recognize(decode_image(Path(photos, name)), catalogue)[:1]:
            labels[answer.label or answer.error] += 1
            boxed += answer.box.iou(Box(*known["parts_box"])) >= 0.6
    print(f"first box right in {boxed}; answers {dict(labels)}")


def pasted(car: Image, random: np.random.Generator) -> Image:
    """At a third of the width of a collage of unrelated photos."""
    height, width = car.shape[:2]
    sources = [skimage.data.astronaut(), skimage.data.coffee(), skimage.data.chelsea()]

    def tile() -> Image:
        source = sources[random.integers(len(sources))]
        top, left = random.integers(np.subtract(source.shape[:2], TILE_PX))
        return source[top : top + TILE_PX, left : left + TILE_PX]

    collage = np.vstack([np.hstack([tile() for _ in range(6)]) for _ in range(4)])
    canvas = resize(collage, (3 * width, max(2 * width, height + 1)))
    top, left = random.integers(np.subtract(canvas.shape[:2], (height, width)))
    canvas[top : top + height, left : left + width] = car
    return canvas


def tilted(car: Image, random: np.random.Generator) -> Image:
    """By 15°."""
    padded = cv2.copyMakeBorder(car, *[car.shape[1] // 8] * 4, cv2.BORDER_REPLICATE)
    size = padded.shape[1], padded.shape[0]
    turn = cv2.getRotationMatrix2D(np.divide(size, 2), float(random.choice([-15, 15])), 1)
    return cv2.warpAffine(padded, turn, size, borderMode=cv2.BORDER_REPLICATE)


def cut(car: Image, random: np.random.Generator) -> Image:
    """A quarter is outside the picture."""
    quarter = car.shape[1] // 4
    return car[:, quarter:] if random.integers(2) else car[:, :-quarter]


def hidden(car: Image, random: np.random.Generator) -> Image:
    """A post hides a fifth."""
    covered, fifth = car.copy(), car.shape[1] // 5
    left = random.integers(4 * fifth)
    covered[:, left : left + fifth] = resize(skimage.data.coffee(), (fifth, len(car)))
    return covered


ALTERATIONS = {
    "plain": lambda car, random: car,
    "mirrored": lambda car, random: car[:, ::-1],
    "tilted": tilted,
    "cut": cut,
    "hidden": hidden,
    "pasted": pasted,
}


def altered(photos: str, every: str = "1", *names: str) -> None:
    catalogue = built_catalogue()
    paths = [p for p in sorted(Path(photos).glob("*/*")) if p.parent.name != OTHER][:: int(every)]
    for name in names or ALTERATIONS:
        random, first, named = np.random.default_rng(0), 0, 0
        for path in paths:
            pixels = np.ascontiguousarray(ALTERATIONS[name](decode_image(path).pixels, random))
            for answer in recognize(Picture.of(pixels), catalogue)[:1]:
                first += any(best.model == path.parent.name for best in answer.candidates[:1])
                named += answer.label == path.parent.name
        print(f"{name}: top-1 {first}, named {named}, of {len(paths)}", flush=True)


if __name__ == "__main__":
    {"street": street, "altered": altered}[sys.argv[1]](*sys.argv[2:])
