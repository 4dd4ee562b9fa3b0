"""What a build takes, and how it refuses."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

from carsite.vision.arrays import Mask
from carsite.vision.images import Picture, resize
from carsite.vision.lazy import lazy

THUMBNAIL_SIZE = (96, 64)


class SequenceError(ValueError):
    """The frames cannot give a sound model. The message names the cause and what to do."""


class WalkAroundError(SequenceError):
    """The camera was carried round the car by hand."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One picture of a turn. It is decoded on demand, as a long sequence uses only some."""

    name: str
    digest: str  # names the picture's content, so that stored stages can be found again
    load: Callable[[], Picture]
    mask: Callable[[], Mask] | None = None  # a silhouette to use as it is, at any scale

    @lazy
    def thumbnail(self) -> Picture:
        """Small enough to keep. It also tells the upload's size."""
        picture = self.load()
        return Picture(resize(picture.pixels, THUMBNAIL_SIZE), picture.size)

    @classmethod
    def of(cls, name: str, picture: Picture, mask: Mask | None = None) -> Self:
        digest = hashlib.sha256(picture.pixels.tobytes()).hexdigest()
        return cls(name, digest, lambda: picture, None if mask is None else lambda: mask)
