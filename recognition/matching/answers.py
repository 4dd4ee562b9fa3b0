"""What recognition returns. Importing this needs neither OpenVINO nor numba."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from carsite.vision.arrays import Array
from carsite.vision.box import Box
from carsite.vision.camera import Camera

if TYPE_CHECKING:
    from carsite.vision.images import Crop

Method = Literal["fused", "curves", "appearance"]

OTHER = "other"
NO_CAR = "no car found"
UNUSABLE_VIEW = "unusable view"


@dataclass(frozen=True, eq=False)
class Stroke:
    """A stretch of one model curve, as it lies on the photo."""

    pixels: Array  # (N, 2) in the whole upright photo
    fit: float  # share of it that lies on a matching edge
    telling: bool  # it separates this model from its look-alikes


@dataclass(frozen=True, eq=False)
class Alignment:
    """One build laid over one car."""

    camera: Camera  # from the car frame to the whole upright photo's pixels
    frame: str  # the name of the turntable frame whose curves were used
    start: str  # the pose initialiser that won
    chamfer: float  # the paper's Dc, in pixels of the working crop
    orientation: float  # the paper's Dθ, in radians
    strokes: tuple[Stroke, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    model: str
    build: int  # the `Entry.build` that matched best
    probability: float
    scores: dict[str, float]  # what the verifier saw
    alignment: Alignment | None


@dataclass(frozen=True, eq=False)
class Answer:
    """The verdict on one car."""

    box: Box  # in the whole upright photo's pixels
    label: str | None  # a model's name, OTHER, or None with the reason in `error`
    error: str | None
    candidates: tuple[Candidate, ...]  # best first
    close_call: bool  # a person should look
    appearance: Array | None = None  # (D,) the network's unit vector for the car
    edge_map: "Crop | None" = None  # the edges that the curves were fitted to: 255 on an edge
