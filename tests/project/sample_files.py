"""A sample car as the files that a person would have."""

from reconstruction.samples.showroom import SAMPLE_CARS, render_photo, render_turntable
from tests.reconstruction.toys import encoded

CAR = SAMPLE_CARS[1]


def write_sample(folder, name):
    """Writes turns/NAME, masks/NAME and street.jpg."""
    turn = render_turntable(CAR, frames=12)
    frames, masks = folder / "turns" / name, folder / "masks" / name
    frames.mkdir(parents=True), masks.mkdir(parents=True)
    for frame, silhouette in zip(turn.frames, turn.silhouettes, strict=True):
        (frames / frame.name).write_bytes(encoded(frame.load().pixels))
        (masks / frame.name).write_bytes(encoded(silhouette))
    photo = render_photo(CAR, 2).picture.pixels
    (folder / "street.jpg").write_bytes(encoded(photo, "JPEG", quality=95))
