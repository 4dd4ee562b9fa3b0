"""Choose the frames to build from: no repeats, and not too many."""

from collections.abc import Sequence

import cv2
import numpy as np

from carsite.vision.arrays import Array
from carsite.vision.images import ImageError
from carsite.vision.parallel import in_parallel
from reconstruction.geometry.frames import Frame, SequenceError

MIN_FRAMES = 8
MOST_USED = 24  # 15° steps; finer ones cost time and add little
NOISE_LEVELS = 10  # saving a picture again changes no thumbnail pixel by more than this
MAX_REPEAT_CHANGE = 0.001  # share of the thumbnail; a turn of one degree changes more


def select_frames(frames: Sequence[Frame], warnings: list[str]) -> list[Frame]:
    require_enough(len(frames), "The sequence has")
    readable, thumbnails = _thumbnails(frames, warnings)
    require_enough(len(readable), f"{' '.join(warnings)} That leaves")
    distinct = _without_repeats(readable, thumbnails, warnings)
    if len(distinct) == 1:
        raise SequenceError(
            "Nothing moves between the frames. Turn the car, or circle it with the camera."
        )
    require_enough(len(distinct), "Without its repeated frames, the sequence has")
    count = min(len(distinct), MOST_USED)
    return [distinct[step * len(distinct) // count] for step in range(count)]


def require_enough(count: int, lead_in: str) -> None:
    if count < MIN_FRAMES:
        raise SequenceError(
            f"{lead_in} too few frames: {count}. Upload {MIN_FRAMES} or more, over one full turn."
        )


def listed(names: Sequence[str], most: int = 6) -> str:
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def _thumbnails(frames: Sequence[Frame], warnings: list[str]) -> tuple[list[Frame], Array]:
    readable, thumbnails = [], []
    for frame, thumbnail in zip(frames, in_parallel(_thumbnail, frames), strict=True):
        if isinstance(thumbnail, ImageError):
            warnings.append(f"Left out {frame.name}. {thumbnail}")
        else:
            readable.append(frame)
            thumbnails.append(thumbnail)
    return readable, np.array(thumbnails, np.int16)


def _thumbnail(frame: Frame) -> Array | ImageError:
    try:
        return cv2.cvtColor(frame.thumbnail.pixels, cv2.COLOR_RGB2GRAY)
    except ImageError as error:
        return error


def _without_repeats(frames: list[Frame], thumbnails: Array, warnings: list[str]) -> list[Frame]:
    kept, repeats = [0], []
    for index in range(1, len(frames)):
        change = np.mean(np.abs(thumbnails[kept] - thumbnails[index]) > NOISE_LEVELS, axis=(1, 2))
        if change.min() > MAX_REPEAT_CHANGE:
            kept.append(index)
        else:
            repeats.append(f"{frames[index].name} (repeats {frames[kept[change.argmin()]].name})")
    if repeats:
        warnings.append(f"Dropped repeated frames: {listed(repeats)}.")
    return [frames[index] for index in kept]
