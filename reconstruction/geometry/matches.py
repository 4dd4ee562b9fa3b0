"""Feature matches on the car between neighbouring frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from carsite.vision.arrays import Array, Image, Mask, cross, unit
from reconstruction.geometry.turntable import Turntable

MAX_FEATURES = 1500
MIN_CONTRAST = 0.02  # half of SIFT's usual: paint has little texture
CLEAR_DRIFT = 5  # standard deviations of a fair coin
MAX_RATIO = 0.8  # Lowe's ratio test
OUTLINE_MARGIN_PX = 7  # features on the outline slide over the car, or belong to the background


@dataclass(frozen=True, eq=False)
class Matches:
    frames: Array  # (N, 2)
    pixels: Array  # (N, 2, 2): the point in each of its two frames

    def __getitem__(self, chosen: Array) -> "Matches":
        return Matches(self.frames[chosen], self.pixels[chosen])

    @property
    def ways(self) -> list[int]:
        """The signs that the table's steps may have: the near side moves against the camera."""
        drifts = np.sign(self.pixels[:, 1, 0] - self.pixels[:, 0, 0])
        lead = drifts.sum() / np.sqrt(len(drifts) + 1)
        return [-int(np.sign(lead))] if abs(lead) > CLEAR_DRIFT else [1, -1]

    def residuals_px(self, table: Turntable) -> Array:
        """(N,): how far each match lies from its epipolar line."""
        to_rays = table.to_rays[self.frames]
        rays = table.rays(self.frames, self.pixels)
        baselines = table.centres[self.frames[:, 1]] - table.centres[self.frames[:, 0]]
        planes = cross(baselines, rays[:, 0])
        slopes = np.linalg.norm(np.einsum("ni,nij->nj", planes, to_rays[:, 1, :, :2]), axis=1)
        return np.sum(planes * rays[:, 1], axis=1) / np.maximum(slopes, 1e-12)


@dataclass(frozen=True, eq=False)
class Triples:
    """Features followed through three frames. Two views at the car's own height say little about
    the angle between them, but a third must find the point at the same depth."""

    frames: Array  # (N, 3)
    pixels: Array  # (N, 3, 2)

    @classmethod
    def of(cls, matches: Matches) -> Self:
        ends = np.concatenate([matches.frames[..., None], matches.pixels], axis=2)
        onward = {start.tobytes(): index for index, start in enumerate(ends[:, 0])}
        then = np.array([onward.get(end.tobytes(), -1) for end in ends[:, 1]], int)
        tracks = np.concatenate([ends[then >= 0], ends[then[then >= 0], 1:]], axis=1)
        return cls(tracks[..., 0].astype(int), tracks[..., 1:])

    def residuals_px(self, table: Turntable) -> Array:
        """(N,): how far the outer frames disagree on the range along the middle frame's ray."""
        rays, centres = unit(table.rays(self.frames, self.pixels)), table.centres[self.frames]
        outer = rays[:, ::2]
        across = cross(rays[:, 1:2], outer)
        sines = np.maximum(np.linalg.norm(across, axis=2), 1e-6)
        reach = cross(centres[:, ::2] - centres[:, 1:2], outer)
        ranges = np.sum(reach * across, axis=2) / sines**2
        spread = np.sqrt(np.sum(sines**-2, axis=1) + np.sum(1 / sines, axis=1) ** 2)
        disagreement = 2 * (ranges[:, 0] - ranges[:, 1]) / (np.abs(ranges).sum(axis=1) + 1e-9)
        return disagreement / spread * table.focal_px


def match_neighbours(features: Sequence[tuple[Array, Array]]) -> Matches:
    """From each frame to the next, given each one's points and descriptors."""
    frames, pixels = [], []
    for first in range(len(features)):
        pair = first, (first + 1) % len(features)
        found = _distinct_matches(features[pair[0]][1], features[pair[1]][1])
        frames.append(np.tile(pair, (len(found), 1)))
        pixels.append(np.stack([features[pair[end]][0][found[:, end]] for end in (0, 1)], axis=1))
    return Matches(np.concatenate(frames), np.concatenate(pixels))


def find_features(image: Image, mask: Mask) -> tuple[Array, Array]:
    """SIFT points (N, 2) well inside a mask, and their unit descriptors (N, 128)."""
    margin = np.ones((2 * OUTLINE_MARGIN_PX + 1,) * 2, np.uint8)
    inside = cv2.erode(mask.astype(np.uint8), margin)
    sift = cv2.SIFT.create(
        MAX_FEATURES, contrastThreshold=MIN_CONTRAST, enable_precise_upscale=True
    )
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    car = np.s_[top : top + height, left : left + width]
    keypoints, descriptors = sift.detectAndCompute(image[car][..., ::-1], inside[car])
    if not keypoints:
        return np.empty((0, 2)), np.empty((0, 128))
    pixels = np.array([keypoint.pt for keypoint in keypoints]) + np.array([left, top])
    return pixels, unit(np.sqrt(descriptors))


def _distinct_matches(first: Array, second: Array) -> Array:
    """(N, 2) indices of mutual nearest neighbours that pass the ratio test."""
    if min(len(first), len(second)) < 2:
        return np.empty((0, 2), int)
    squared = 2 - 2 * first @ second.T
    nearest, rows = squared.argmin(axis=1), np.arange(len(first))
    best, mutual = squared[rows, nearest], squared.argmin(axis=0)[nearest] == rows
    squared[rows, nearest] = np.inf
    good = mutual & (best < MAX_RATIO**2 * squared.min(axis=1))
    return np.column_stack([rows, nearest])[good]
