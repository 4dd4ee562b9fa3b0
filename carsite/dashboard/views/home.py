from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from carsite.dashboard import catalogue, samples
from carsite.jobs.models import Job
from recognition import cards
from recognition import services as photos
from recognition.models import Photo
from reconstruction.models import CarModel
from reconstruction.web import curator_action

RECENT_MODELS = 4
RECENT_PHOTOS = 8


def home(request: HttpRequest) -> HttpResponse:
    recent_models = CarModel.objects.order_by("-pk").values_list("pk", flat=True)[:RECENT_MODELS]
    counts = {key: Count("pk", filter=cards.FILTERS[key][1]) for key in ("other", "close")}
    context = {
        "busy": Job.objects.active().count(),  # first, so that no change goes unshown
        "model_count": CarModel.objects.count(),
        "photo_counts": Photo.objects.aggregate(all=Count("pk"), **counts),
        "stale": photos.count_stale(),
        "samples": samples.latest_job(),
        "model_cards": catalogue.tiles(recent_models),
        "photo_cards": cards.photo_cards(cards.photos()[:RECENT_PHOTOS]),
    }
    return render(request, "dashboard/home.html", context)


@curator_action
def load_samples(request: HttpRequest) -> HttpResponse:
    samples.request_samples()
    return redirect("dashboard:home")
