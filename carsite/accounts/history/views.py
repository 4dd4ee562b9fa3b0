from typing import cast

from django import forms
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from carsite.accounts.history import changes
from carsite.accounts.models import Change, ThingKind, User

PAGE_SIZE = 50


class Filters(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    person = forms.CharField(required=False, max_length=150)
    kind = forms.ChoiceField(required=False, choices=ThingKind.choices)
    thing = forms.IntegerField(required=False, min_value=1)
    run = forms.UUIDField(required=False)


@require_safe
def history_page(request: HttpRequest) -> HttpResponse:
    filters, found = Filters(request.GET), Change.objects.none()
    if filters.is_valid():
        found = changes.find(cast(User, request.user), **filters.cleaned_data)
    context = {
        "page": Paginator(found, PAGE_SIZE).get_page(request.GET.get("page")),
        "wanted": filters.cleaned_data,
        "is_filtered": filters.has_changed(),
        "people": User.objects.order_by("username").values_list("username", flat=True),
        "kinds": ThingKind.choices,
    }
    return render(request, "accounts/history.html", context)
