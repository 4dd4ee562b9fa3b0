"""The list of models, and what is done to a model as a whole."""

from typing import Any

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.utils.text import get_text_list

from carsite.accounts.roles import curator_required
from carsite.dashboard import catalogue, editing, merging
from carsite.dashboard.models import Merge
from recognition.models import Listing
from reconstruction import names, services
from reconstruction.forms import DetailsForm
from reconstruction.models import CarModel
from reconstruction.web import PAGE_SIZE, curator_action, restore_url


def model_list(request: HttpRequest) -> HttpResponse:
    filters = catalogue.ModelFilter(request.GET)
    ids, counts = (filters.ids(), filters.tab_counts()) if filters.is_valid() else ([], {})
    page = Paginator(ids, PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "page": page,
        "cards": catalogue.tiles(page),
        "filters": filters,
        "total": counts.get("all", 0),
        "tabs": [(key, title, counts.get(key, 0)) for key, (title, _) in catalogue.TABS.items()],
        "makes": catalogue.makes(),
    }
    return render(request, "dashboard/models.html", context)


def model_card(request: HttpRequest, pk: int) -> HttpResponse:
    for card in catalogue.tiles([pk]):
        return render(request, "dashboard/_model.html", {"card": card})
    return HttpResponse()  # the card of a deleted model leaves the page


@curator_required
def edit(request: HttpRequest, pk: int) -> HttpResponse:
    model = get_object_or_404(CarModel.with_deleted, pk=pk)
    context: dict[str, Any] = {"name": model.name, "gone": model.deleted_at}
    if model.deleted_at or request.method != "POST":
        context["merge"] = Merge.objects.filter(source=model).defer("moves").first()
        form = DetailsForm(request.POST or None, model)
    elif (form := editing.edit_model(pk, request.POST)).is_valid():
        _confirm_edit(request, form)
        return redirect(model)
    return render(request, "dashboard/edit.html", context | {"form": form})


def _confirm_edit(request: HttpRequest, form: DetailsForm) -> None:
    if not (changed := form.changed_data):
        return
    model = form.instance
    before = {name: form.initial[name] or "" for name in changed}
    after = {name: getattr(model, name) or "" for name in changed}
    undo = reverse("dashboard:revert", args=[model.pk], query=editing.as_typed(before, after))
    said = f"Renamed {before['name']} to {model}." if "name" in changed else f"Edited {model}."
    messages.success(request, said, extra_tags=undo)


@curator_action
def revert(request: HttpRequest, pk: int) -> HttpResponse:
    """Undoes an edit. The query holds the old values, and those that replaced them."""
    form = editing.edit_some(model := get_object_or_404(CarModel, pk=pk), request.GET.dict())
    if form.contested:
        messages.error(request, "The edit cannot be undone, as the model has been changed again.")
    elif form.errors:
        reason = ValidationError(form.errors.as_data()).messages[0]
        messages.error(request, f"The edit cannot be undone. {reason}")
    else:
        messages.success(request, f"Undid the edit of {form.instance}.")
    return redirect(model)


@curator_required
def merge(request: HttpRequest, pk: int) -> HttpResponse:
    """Asks for the other model, shows the two side by side, and then merges."""
    source, refusal = get_object_or_404(CarModel, pk=pk), None
    wanted = names.tidy((request.POST or request.GET).get("into", "").replace("\0", ""))
    target = services.find_model(wanted)
    try:
        if wanted and not target:
            raise ValidationError(f"No model is named “{wanted}”. Choose one from the list.")
        if target:
            merging.check_pair(source, target)
        if target and request.method == "POST":
            merging.merge_models(source, target)
            said = f"Merged {source} into {target}."
            messages.success(request, said, extra_tags=restore_url("model", pk))
            return redirect(target)
    except ValidationError as error:
        refusal, target = error, None
    context = {
        "source": source,
        "target": target,
        "wanted": wanted,
        "refusal": refusal,
        "cards": catalogue.tiles([pk, target.pk] if target else [pk]),
        "names": CarModel.objects.exclude(pk=pk).values_list("name", flat=True),
        "moving": _moving(source),
    }
    return render(request, "dashboard/merge.html", context)


def _moving(source: CarModel) -> str:
    """What a merge would move, in words."""
    counts = {
        "sequence": source.sequences.count(),
        "label": source.labelled.count(),
        "claim": source.claimed.count(),
        "listing": Listing.objects.filter(claim=source).count(),
    }
    some = [f"{count:,} {noun}{pluralize(count)}" for noun, count in counts.items() if count]
    return get_text_list([*some], "and") or "Nothing"


@curator_action
def archive(request: HttpRequest, pk: int) -> HttpResponse:
    services.set_archived(model := get_object_or_404(CarModel, pk=pk), True)
    undo = reverse("dashboard:unarchive", args=[pk])
    messages.success(request, f"Archived {model}.", extra_tags=undo)
    return redirect(model)


@curator_action
def unarchive(request: HttpRequest, pk: int) -> HttpResponse:
    services.set_archived(model := get_object_or_404(CarModel, pk=pk), False)
    undo = reverse("dashboard:archive", args=[pk])
    messages.success(request, f"Brought {model} back from the archive.", extra_tags=undo)
    return redirect(model)


@curator_action
def delete(request: HttpRequest, pk: int) -> HttpResponse:
    services.delete_model(model := get_object_or_404(CarModel, pk=pk))
    messages.success(request, f"Moved {model} to the bin.", extra_tags=restore_url("model", pk))
    return redirect("dashboard:models")
