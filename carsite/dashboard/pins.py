"""Builds that must stay although no foreign key points at them."""

from recognition.predictions import Serving
from recognition.studies.models import Study


def pinned_builds() -> set[int]:
    pinned = Study.objects.values_list("builds", flat=True)
    return {Serving(*row).build for rows in pinned for row in rows}
