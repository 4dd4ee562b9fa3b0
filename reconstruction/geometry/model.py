"""What a build makes. Importing this needs neither OpenVINO nor numba."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from carsite.vision.arrays import Array, Mask
from carsite.vision.box import Box
from carsite.vision.camera import Camera


@dataclass(frozen=True, eq=False)
class Curves:
    """Polylines, packed end to end."""

    points: Array  # (N, 3) float32 in the car frame
    bounds: Array  # (M + 1,) int32: curve i is points[bounds[i]:bounds[i + 1]]
    traits: Array | None = None  # (N, 3) float16: edge strength, views that agree, 1 on the outline

    @classmethod
    def of(cls, polylines: Sequence[Array]) -> Self:
        points = np.concatenate([np.empty((0, 3)), *polylines]).astype(np.float32)
        return cls(points, np.cumsum([0, *map(len, polylines)], dtype=np.int32))

    @property
    def on_outline(self) -> Mask:
        return np.zeros(len(self.points), bool) if self.traits is None else self.traits[:, 2] > 0

    def __iter__(self) -> Iterator[Array]:
        return (self.points[a:b] for a, b in zip(self.bounds, self.bounds[1:], strict=False))


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (V, 3) float32 in the car frame
    faces: Array  # (F, 3) int32, anticlockwise seen from outside


@dataclass(frozen=True, eq=False)
class Patches:
    """A frame's network patches that lie on the car."""

    tokens: Array  # (P, D) float16, unit length
    points: Array  # (P, 3) float32: where each patch's centre meets the car


@dataclass(frozen=True, eq=False)
class View:
    """One frame, and the part of the car that it shows."""

    name: str
    size: tuple[int, int]  # the upload's width and height
    camera: Camera  # from the car frame to the upload's pixels
    angle_deg: float  # how far the table has turned since the first frame
    box: Box  # the part of the upload that `silhouette` covers
    silhouette: Mask  # after mending
    curves: Curves  # after the three-view test and triangulation
    raw_curves: Curves  # every edge, laid on the hull
    patches: Patches
    depth: Array | None = None  # float16 over `box`: the hull's depth, NaN where it is not seen


@dataclass(frozen=True)
class FrameQuality:
    name: str
    tangency_px: float  # median over this frame's pairs, before mending
    mask_agreement: float  # IoU of the frame's own silhouette with its mended one
    curves_kept: float  # share of edge points that passed the three-view test
    mask_source: str  # "given", "threshold" or "network"


@dataclass(frozen=True)
class FocalEstimate:
    source: str  # "wheels", "silhouettes" or "joint"
    focal_px: float
    centre_px: tuple[float, float]


@dataclass(frozen=True)
class Quality:
    """How far a build can be trusted."""

    frames: tuple[FrameQuality, ...]
    tangency_px: float  # median over all pairs, before mending, in the upload's pixels
    curves_kept: float
    estimates: tuple[FocalEstimate, ...]
    warnings: tuple[str, ...]
    seconds: dict[str, float]  # by stage


@dataclass(frozen=True, eq=False)
class CurveModel:
    """One car's view-based 3D curves, in the car frame: x forward, y left, z up."""

    views: tuple[View, ...]
    hull: Mesh
    rims: Array  # (W, 2, 3): the top and bottom of each wheel rim that was found
    length: float  # 1, or metres where a real length was given
    in_metres: bool
    signature: Array  # (S, D) float16: whole-car network vectors, all that the shortlist needs
    networks: dict[str, str]  # the revision of each network that described the frames
    quality: Quality


@dataclass(frozen=True)
class RealSize:
    """One real length, which puts a model in metres. Overall length wins if both are given."""

    length_m: float | None = None
    wheelbase_m: float | None = None
