"""A silhouette for each frame of a turn, each by the cheapest means that is right."""

from collections.abc import Sequence
from functools import partial

from carsite.vision.parallel import in_parallel
from carsite.vision.weights import DETECTOR, SEGMENTER, fetch
from reconstruction.geometry.backdrop import clear_backdrop
from reconstruction.geometry.frames import Frame, SequenceError
from reconstruction.geometry.selection import listed, require_enough
from reconstruction.geometry.silhouettes import (
    Silhouette,
    iou,
    network_silhouette,
    threshold_silhouette,
)
from reconstruction.geometry.stages import Stages

MIN_MASK_SHARE = 0.002  # of the picture
MIN_PROBE_AGREEMENT = 0.96  # IoU of threshold and network; a crisp shadow costs more than this


def outline_frames(
    frames: Sequence[Frame], stages: Stages, warnings: list[str]
) -> list[tuple[Frame, Silhouette]]:
    """The frames that show a car, with its silhouette."""
    stages.report("silhouettes", 0, len(frames))
    unmasked = [frame for frame in frames if frame.mask is None]
    plain = _threshold_is_right(unmasked[:: len(unmasked) // 3 + 1], stages)
    found = dict(zip(frames, in_parallel(partial(_without_network, plain), frames), strict=True))
    found |= _by_network([frame for frame in frames if found[frame] is None], stages)
    kept = {frame: silhouette for frame, silhouette in found.items() if silhouette}
    if not kept:
        raise SequenceError("No car was found in the frames. Upload pictures of a whole car.")
    if empty := [frame.name for frame in frames if frame not in kept]:
        warnings.append(f"Left out frames in which no car was found: {listed(empty)}.")
        require_enough(len(kept), f"No car was found in {listed(empty)}. That leaves")
    return list(zip(kept, clear_backdrop(list(kept), list(kept.values())), strict=True))


def _threshold_is_right(probes: Sequence[Frame], stages: Stages) -> bool:
    """Whether it agrees with the network wherever that finds a car."""
    simple = in_parallel(partial(_without_network, True), probes)
    if not all(simple):
        return False
    pairs = zip(simple, _by_network(probes, stages).values(), strict=True)
    agreements = [iou(one.whole(), other.whole()) for one, other in pairs if one and other]
    return min(agreements, default=0) >= MIN_PROBE_AGREEMENT


def _without_network(plain: bool, frame: Frame) -> Silhouette | None:
    if frame.mask is None:
        return threshold_silhouette(frame.load()) if plain else None
    if (mask := frame.mask()).mean() < MIN_MASK_SHARE:
        raise SequenceError(
            f"The mask of {frame.name} is all but empty. Paint the car white on black."
        )
    return Silhouette.cut_from(mask, frame.thumbnail.size, "given")


def _by_network(frames: Sequence[Frame], stages: Stages) -> dict[Frame, Silhouette | None]:
    if not frames:
        return {}
    for network in DETECTOR, SEGMENTER:
        fetch(network)  # here, where a download's progress is heard
    inputs = {frame.digest: frame for frame in frames}
    found = stages.stored_each(
        "silhouettes", Silhouette, lambda frame: network_silhouette(frame.load()), inputs
    )
    return dict(zip(frames, found, strict=True))
