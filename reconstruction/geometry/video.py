"""Evenly spread stills from a video of one turn."""

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from reconstruction.geometry.frames import SequenceError

STILLS = 96  # under 4° apart, which leaves a build plenty to choose from
MAX_VIDEO_SECONDS = 300  # a slow table turns in two minutes
MAX_VIDEO_FRAMES = 60 * MAX_VIDEO_SECONDS
MAX_VIDEO_PIXELS = 8192 * 4320  # 8K
MP4_LEADING_BOXES = 16  # only a handful come before the media
JPEG_QUALITY = 95  # adds less noise than the video's own compression
DAMAGED = "The video is damaged, cut short or in an unknown codec. Save it again as H.264 MP4."

# MP4 and QuickTime, Matroska and WebM, AVI. FFmpeg must see nothing else: it also opens playlists,
# which would have it read other files and addresses.
CONTAINERS = re.compile(rb"\0...(ftyp|moov|mdat|wide|free)|\x1a\x45\xdf\xa3|RIFF....AVI ", re.S)


def is_video(path: Path) -> bool:
    with path.open("rb") as stream:
        return bool(CONTAINERS.match(stream.read(12)))


def video_stills(path: Path) -> Iterator[tuple[str, bytes]]:
    """Upright JPEGs, each with a name that gives its frame's number in the video, from 1."""
    if _is_cut_short(path):
        raise SequenceError(DAMAGED)
    count = _count_frames(path)
    wanted = set(np.linspace(0, count - 1, STILLS).round().astype(int).tolist())
    with _opened(path) as video:
        video.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        for index in range(count):
            if not video.grab():  # a trimmed video keeps packets that it never shows
                break
            if index in wanted:
                yield f"frame-{index + 1:05}.jpg", _as_jpeg(video)


def _is_cut_short(path: Path) -> bool:
    """Whether an MP4's media run past its end. FFmpeg plays what is there and says nothing."""
    start, end = 0, path.stat().st_size
    with path.open("rb") as stream:
        for _ in range(MP4_LEADING_BOXES):
            stream.seek(min(start, end))
            size, kind, long_size = struct.unpack(">I4sQ", stream.read(16).ljust(16, b"\0"))
            start += long_size if size == 1 else size
            if kind == b"mdat":
                return start > end
    return False


def _count_frames(path: Path) -> int:
    """Apply the limits and count packets, with no decoding. A header's own count may be absent."""
    with _opened(path) as video:
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        if width * height > MAX_VIDEO_PIXELS:
            raise SequenceError(
                f"The video is {width:.0f} × {height:.0f} pixels; the limit is 8K. Save it smaller."
            )
        video.set(cv2.CAP_PROP_FORMAT, -1)
        count = 0
        while video.grab():
            count += 1
            seconds = video.get(cv2.CAP_PROP_POS_MSEC) / 1000
            if count > MAX_VIDEO_FRAMES or seconds > MAX_VIDEO_SECONDS:
                raise SequenceError(
                    f"The video is longer than {MAX_VIDEO_SECONDS // 60} minutes or "
                    f"{MAX_VIDEO_FRAMES:,} frames. Trim it to one turn."
                )
        return count


@contextmanager
def _opened(path: Path) -> Iterator[cv2.VideoCapture]:
    # As a stream, so that FFmpeg reads no protocol or pattern into the file's name.
    with path.open("rb") as stream:
        video = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        try:
            if not video.isOpened():
                raise SequenceError(DAMAGED)
            yield video
        finally:
            video.release()


def _as_jpeg(video: cv2.VideoCapture) -> bytes:
    decoded, pixels = video.retrieve()
    if not decoded:
        raise SequenceError(DAMAGED)
    return cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY])[1].tobytes()
