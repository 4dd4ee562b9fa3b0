"""Changing a model's details, with all that goes by its name."""

from collections.abc import Mapping
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.forms import model_to_dict
from django.shortcuts import get_object_or_404

from recognition import rulings
from recognition.studies.models import Member
from reconstruction import names, services
from reconstruction.forms import DetailsForm
from reconstruction.models import CarModel


def edit_model(pk: int, typed: Mapping[str, Any]) -> DetailsForm:
    """Save the details, unless the form that is returned has errors."""
    try:
        with transaction.atomic():
            model = get_object_or_404(CarModel.objects.select_for_update(), pk=pk)
            form = DetailsForm(typed, model)
            if form.is_valid():
                services.save_details(model, form.changed_data)
                if "name" in form.changed_data:
                    filed_under(form.initial["name"]).update(label=model.name)
                    rulings.forget(rulings.resting_on([model]))
    except IntegrityError:
        form.add_error("name", "Another model has just been given that name.")
    return form


def edit_some(model: CarModel, typed: Mapping[str, Any]) -> DetailsForm:
    """As `edit_model`, where the details that are left out stay as they are."""
    stored = model_to_dict(model)
    return edit_model(model.pk, {**as_typed(stored, stored), **typed})


def as_typed(values: Mapping[str, Any], seen: Mapping[str, Any]) -> dict[str, Any]:
    """What the form would send for these values, from a page that showed those `seen`."""
    return {**values, **{f"initial-{name}": value for name, value in seen.items()}}


def filed_under(name: str) -> QuerySet[Member]:
    """The members of photo sets whose subfolder has that name, however it is spelt."""
    folders = Member.objects.values_list("label", flat=True).distinct()
    key = names.name_key(name)
    return Member.objects.filter(label__in=[f for f in folders if names.name_key(f) == key])
