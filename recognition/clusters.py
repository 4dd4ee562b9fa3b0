"""Clusters of the cars that have no model, which show what the catalogue lacks."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, F, Max, Q, QuerySet, Window
from django.db.models.functions import RowNumber
from django.urls import reverse

from carsite.jobs import services as jobs
from carsite.jobs.models import ACTIVE, Job, Queue
from carsite.jobs.runner import Run
from recognition import looks, services
from recognition.cards import UNKNOWN, USABLE
from recognition.models import Candidate, Cluster, Photo, Prediction, in_parts
from reconstruction.models import CarModel

SORT_HANDLER = "recognition.clusters.sort_cars"
RERUN_HANDLER = "recognition.clusters.rerun_unseen"
MIN_PHOTOS = 3  # two may be alike by chance
SHOWN = 6  # photos of a cluster; the grid has them all
SEEN = Q(answer__detection__look__appearance__isnull=False)


@dataclass(frozen=True)
class Shown:
    id: int
    size: int
    nearest: CarModel | None
    photos: list[Photo]


def unknown_cars() -> QuerySet[Photo]:
    return Photo.objects.filter(UNKNOWN, USABLE)


def unseen() -> QuerySet[Photo]:
    """Those that were answered before appearances were kept, and are not queued."""
    return unknown_cars().filter(~SEEN).exclude(job__state__in=ACTIVE)


def latest_job() -> Job | None:
    return Job.objects.filter(handler=SORT_HANDLER).order_by("pk").last()


def unsorted(job: Job | None) -> QuerySet[Photo]:
    """Those that were answered or labelled after the job was asked for."""
    cars = unknown_cars().filter(SEEN)
    if job is None or job.can_retry:
        return cars
    return cars.filter(Q(answer__gt=job.subject) | Q(labelled_at__gt=job.created_at, cluster=None))


def sizes() -> QuerySet[Any]:
    """Each cluster's id and size, the largest first. A photo leaves once it has a model."""
    counted = Photo.objects.filter(UNKNOWN, cluster__gt=0).values("cluster")
    counted = counted.annotate(size=Count("pk")).filter(size__gte=MIN_PHOTOS)
    return counted.order_by("-size", "cluster").values_list("cluster", "size")


def shown(rows: Iterable[tuple[int, int]]) -> list[Shown]:
    size_of = dict(rows)
    kept = Cluster.objects.filter(pk__in=size_of, nearest__isnull=False, nearest__deleted_at=None)
    nearest = {cluster.pk: cluster.nearest for cluster in kept.select_related("nearest")}
    place = Window(RowNumber(), partition_by="cluster", order_by=F("pk").desc())
    photos = Photo.objects.filter(UNKNOWN, cluster__in=size_of).annotate(place=place)
    members = defaultdict(list)
    for photo in photos.filter(place__lte=SHOWN).select_related("answer__detection"):
        members[photo.cluster_id].append(photo)
    return [Shown(pk, size, nearest.get(pk), members[pk]) for pk, size in size_of.items()]


@transaction.atomic
def request_sorting() -> Job:
    """The job's subject is the newest answer, by which later ones are known to be unsorted."""
    jobs.cancel_all(Job.objects.filter(handler=SORT_HANDLER))
    return jobs.enqueue(
        SORT_HANDLER,
        Prediction.objects.aggregate(newest=Max("pk", default=0))["newest"],
        title="Cluster the cars that have no model",
        queue=Queue.BUILDS,  # not behind a batch of thousands
        url=reverse("recognition:clusters"),
    )


def sort_cars(run: Run) -> None:
    from recognition.clustering import cluster_cars  # scipy's part stays out of the web process

    run.report("clustering cars", 0, 1)
    cars = unknown_cars().filter(SEEN).order_by("pk")
    stored: dict[int, Any] = dict(cars.values_list("pk", "answer__detection__look__appearance"))
    best = Candidate.objects.filter(rank=0, prediction__in=cars.values("answer"))
    closest = dict(best.values_list("prediction__detection__photo", "build__sequence__car_model"))
    ids = list(stored)
    found = cluster_cars(looks.vectors_of(stored.values())) if stored else []
    with run.commit():
        Cluster.objects.all().delete()
        for rows in found:
            if len(rows) >= MIN_PHOTOS:
                _store([ids[row] for row in rows], closest)


def _store(photos: list[int], closest: dict[int, int]) -> None:
    """The nearest model is the one that most of the photos came closest to."""
    [(model, _)] = Counter(map(closest.get, photos)).most_common(1)
    cluster = Cluster.objects.create(nearest=CarModel.objects.filter(pk=model or 0).first())
    for some in in_parts(photos):
        Photo.objects.filter(pk__in=some).update(cluster=cluster)


def rerun_is_queued() -> bool:
    return Job.objects.active().filter(handler=RERUN_HANDLER).exists()


@transaction.atomic
def request_rerun() -> None:
    if not rerun_is_queued():
        jobs.enqueue(RERUN_HANDLER, 0, title="Queue the cars that have no model", queue=Queue.BATCH)


def rerun_unseen(run: Run) -> None:
    services.queue_photos(unseen(), f"unseen-{run.job_id}", run.report)
