from typing import Any

from django import template

from recognition.studies import verifiers
from recognition.studies.model_report import model_report
from recognition.studies.models import Kind, Study
from reconstruction.models import CarModel

register = template.Library()


@register.inclusion_tag("studies/_training.html", takes_context=True)
def model_training(context: template.Context, model: CarModel) -> dict[str, Any]:
    """The model's results in the active training, or else in the latest that has it."""
    active = verifiers.active_training()
    finished = Study.objects.filter(kind=Kind.TRAINING).exclude(results="").defer("photos")
    for study in filter(None, [active, *finished]):
        if model.pk in study.model_names:
            report = model_report(study, list(study.model_names).index(model.pk), "fused")
            return report | {"active": study == active}
    return {"user": context["user"]}


@register.filter
def figure(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else "–"


@register.filter
def interval(ends: list[float] | None) -> str:
    """Resampling finds no spread in a perfect figure, which does not make it certain."""
    return "{:.3f}–{:.3f}".format(*ends) if ends and ends[0] < ends[1] else ""


@register.filter
def times(number: float, factor: float) -> float:
    return number * factor
