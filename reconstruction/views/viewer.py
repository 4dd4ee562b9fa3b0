"""What the 3D view asks for."""

from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render

from reconstruction import names
from reconstruction.models import Build
from reconstruction.web import search_words

MAX_CHOICES = 8


def comparable(request: HttpRequest, pk: int) -> HttpResponse:
    """Builds to lay over this one: its model's others first, then those of its make."""
    build = get_object_or_404(Build.objects.select_related("sequence__car_model"), pk=pk)
    model = build.sequence.car_model
    own = Q(sequence__car_model=model)
    choices = Build.objects.kept().filter(own | Q(serves__isnull=False)).exclude(pk=pk)
    for word in search_words(request):
        choices = choices.filter(sequence__car_model__key__contains=names.name_key(word))
    choices = (
        choices.select_related("sequence__car_model")
        .alias(own=own, same_make=Q(sequence__car_model__make=model.make))
        .order_by("-own", "-same_make", "sequence__car_model__key", "-number")
    )
    context = {"build": build, "choices": choices[:MAX_CHOICES]}
    return render(request, "corrections/_comparable.html", context)
