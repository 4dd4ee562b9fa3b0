"""What workers run."""

from functools import lru_cache

from carsite.jobs.runner import JobError, Run
from carsite.vision.box import Box
from carsite.vision.images import ImageError
from carsite.vision.weights import WeightsError, downloads_reported
from reconstruction.corrections.models import MaskClick
from reconstruction.corrections.services import serving_view
from reconstruction.geometry.patching import Patcher
from reconstruction.masks import decode_mask, pixel_path
from reconstruction.models import Frame

ENCODINGS_KEPT = 4  # 6 MB each: enough for a few curators at once


def answer_click(run: Run) -> None:
    click = MaskClick.objects.select_related("frame").filter(pk=run.subject).first()
    if click is None:
        raise JobError("The click is no longer kept. Click again.")
    run.report("outlining", 0, 1)
    mask = decode_mask(bytes(click.mask))
    around = _surroundings(click.frame, click.x / mask.shape[1], click.y / mask.shape[0])
    try:
        with downloads_reported(run.report):
            patch = _patcher(click.frame, click.frame.digest, around).patch(mask, click.x, click.y)
    except (ImageError, WeightsError) as error:
        raise JobError(str(error)) from error
    answer = {"adds": not mask[click.y, click.x], "path": pixel_path(patch)}
    with run.commit():
        MaskClick.objects.filter(pk=click.pk).update(patch=answer)


def _surroundings(frame: Frame, across: float, down: float) -> Box | None:
    """The car's box, if it is known and holds the click. It is the same from click to click."""
    if (view := serving_view(frame)) is None:
        return None
    box, x, y = Box(*view.box), across * view.width, down * view.height
    return box if box.left <= x < box.right and box.top <= y < box.bottom else None


@lru_cache(ENCODINGS_KEPT)
def _patcher(frame: Frame, digest: str, around: Box | None) -> Patcher:
    """Rows are equal by id, and a restored database gives ids out again: hence the digest."""
    picture = frame.load()
    return Patcher(picture, around or picture.box)
