from django import template

from carsite.jobs.models import Job
from reconstruction.geometry.revisions import is_outdated
from reconstruction.geometry.stages import STAGES
from reconstruction.models import Build

register = template.Library()


@register.filter
def stages(job: Job) -> list[tuple[str, float]]:
    """Each stage of a build, with the share of it that is done."""
    within = job.done / job.total if job.total else 0
    reached = STAGES.index(job.stage) + within if job.stage in STAGES else 0
    return [(stage, min(max(reached - place, 0), 1)) for place, stage in enumerate(STAGES)]


@register.filter
def outdated(build: Build | None) -> bool:
    return bool(build and is_outdated(build.networks))


@register.filter
def percent(share: float, places: int = 0) -> str:
    return f"{share:.{places}%}"
