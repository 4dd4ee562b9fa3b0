"""The methods that an evaluation compares, and what each needs to be measured."""

from typing import NamedTuple

# What is measured on a photo. Recognition's own methods are each a measurement too.
CAR, ALIGNED, AFFINE, PAPER, KEYPOINTS = "car", "aligned", "affine", "paper", "keypoints"
CHAMFER, ORIENTATION, AFFINE_CHAMFER, MATCHES = "Dc", "Dθ", "affine Dc", "matches"
MOST_ALIGNED = 40  # models for each photo: in a larger catalogue, those that look most like it
RECALL = 0.95  # the paper's operating point


class Method(NamedTuple):
    about: str
    measurement: str
    features: tuple[str, ...] = ()  # of its per-model regression; recognition's own have none


METHODS = {
    "fused": Method("Curves and appearance, as recognition answers", "fused"),
    "appearance": Method("Appearance alone", "appearance"),
    "curves": Method("Curves alone", "curves"),
    "combined_3d": Method("Dc and Dθ on our curves and poses", ALIGNED, (CHAMFER, ORIENTATION)),
    "orientation_3d": Method("Dθ on our curves and poses", ALIGNED, (ORIENTATION,)),
    "chamfer_3d": Method("Dc on our curves and poses", ALIGNED, (CHAMFER,)),
    "chamfer_2d": Method("Affine chamfer matching of the nearest view", AFFINE, (AFFINE_CHAMFER,)),
    "keypoints_2d": Method("SIFT matches with the nearest view", KEYPOINTS, (MATCHES,)),
    "paper": Method("The published method, with its own poses", PAPER, (CHAMFER, ORIENTATION)),
}
RECOGNITION = tuple(name for name, method in METHODS.items() if not method.features)
