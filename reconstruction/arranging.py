"""A curator's order of a sequence's frames, and their choice of which to leave out."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction

from reconstruction import files, services
from reconstruction.geometry.selection import MIN_FRAMES
from reconstruction.models import Frame, Sequence

CHANGED_MEANWHILE = "Another curator rearranged these frames while you were working on them."


def version_of(frames: list[Frame]) -> str:
    """Differs once the frames have been rearranged."""
    return files.digest_of(repr([(frame.pk, frame.excluded) for frame in frames]).encode())


def rearranged(frames: list[Frame], order: list[int], excluded: Collection[int]) -> list[Frame]:
    """The same frames, changed and not saved. `order` and `excluded` hold their ids."""
    by_id = {frame.pk: frame for frame in frames}
    if sorted(order) != sorted(by_id) or not by_id.keys() >= set(excluded):
        raise ValidationError("Name each of the sequence's frames once, and no other frame.")
    for position, pk in enumerate(order):
        by_id[pk].position, by_id[pk].excluded = position, pk in excluded
    return [by_id[pk] for pk in order]


@transaction.atomic
def arrange_and_build(
    sequence: Sequence, order: list[int], excluded: Collection[int], seen: str | None = None
) -> None:
    """`seen` is the version that the curator started from, if that should still hold."""
    stored = list(sequence.frames.select_for_update())
    before = version_of(stored)
    frames = rearranged(stored, order, excluded)
    if seen and before not in (seen, version_of(frames)):
        raise ValidationError(CHANGED_MEANWHILE, code=services.CONFLICT)
    if (kept := sum(not frame.excluded for frame in frames)) < MIN_FRAMES:
        raise ValidationError(f"A build needs {MIN_FRAMES} frames, and {kept} are left. Keep more.")
    Frame.objects.bulk_update(frames, ["position", "excluded"])
    services.request_build(sequence)
