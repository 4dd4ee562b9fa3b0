"""Grows a copy of a real data folder to 1,000 models and 50,000 photos, by copying its rows."""

from math import ceil
from uuid import uuid4

import numpy as np
from django.db import connection, transaction
from django.db.models import F, Max, OuterRef, Subquery
from django.utils import timezone

from carsite.accounts.models import Change, Role, User
from carsite.jobs.models import Job, Queue, State
from recognition import models as photos
from recognition import rulings, services
from recognition.evaluation.keypoints.pairs import PAIRS
from recognition.evaluation.keypoints.scores import score_study
from recognition.evaluation.methods import CHAMFER, ORIENTATION
from recognition.evaluation.metrics import Outcome, likeliest
from recognition.evaluation.results import Results, summarise
from recognition.matching.verifier import default_verifier
from recognition.studies import inputs, stored
from recognition.studies import services as studies
from recognition.studies.models import Kind, Member, PhotoSet, Study
from reconstruction import models as cars

MODELS, PHOTOS = 1_000, 50_000
LISTINGS, PHOTOS_A_LISTING = 5_000, 6
PHOTOS_AN_UPLOAD = 2_000
STUDIED_MODELS, STUDIED_PHOTOS = 40, 1_000
CAR_TABLES = [cars.CarModel, cars.Sequence, cars.Frame, cars.Build, cars.View]
PHOTO_TABLES = [
    *(photos.Photo, photos.Arrival, photos.Print, photos.Detection, photos.Look),
    *(photos.Alignment, photos.Prediction, photos.Candidate),
]
UNIQUE = {cars.CarModel: ("name", "key"), photos.Photo: ("digest",)}


@transaction.atomic
def fill() -> None:
    """The copies share the originals' files. Those of photos are spread over those of models."""
    strides, originals = _last_ids(CAR_TABLES + PHOTO_TABLES), cars.CarModel.objects.count()
    car_copies = copy_models() // originals
    for copy in range(1, ceil(PHOTOS / photos.Photo.objects.count())):
        shifts = {table: strides[table] * (copy % car_copies) for table in CAR_TABLES}
        shifts |= {table: strides[table] * copy for table in PHOTO_TABLES}
        for table in PHOTO_TABLES:
            _copy_rows(table, strides[table], shifts, suffix=f" ({copy})")
    rows = photos.Photo.objects.order_by("pk").values_list("pk", "name", "answer__car_model")
    _curate(list(rows))
    add_studies()
    rulings.catch_up()  # as `serve` does when it starts


@transaction.atomic
def copy_models() -> int:
    """Grows only the catalogue. Returns how many models it then has."""
    strides = _last_ids(CAR_TABLES)
    for copy in range(1, ceil(MODELS / cars.CarModel.objects.count())):
        shifts = {table: stride * copy for table, stride in strides.items()}
        for table in CAR_TABLES:
            _copy_rows(table, strides[table], shifts, suffix=f" ({copy})")
    return cars.CarModel.objects.count()


def _last_ids(tables: list[type]) -> dict[type, int]:
    return {table: table._base_manager.aggregate(last=Max("pk"))["last"] or 0 for table in tables}


def _copy_rows(table: type, last: int, shifts: dict[type, int], suffix: str) -> None:
    """Ids move up by their table's shift, so each copy points at the copies of its relations."""
    values = {}
    for field in table._meta.concrete_fields:
        column = f'"{field.column}"'
        if shift := shifts.get(field.related_model or (field.primary_key and table)):
            values[column] = f"{column} + {shift}"
        elif field.name in UNIQUE.get(table, ()):
            values[column] = f"{column} || '{suffix}'"
        else:
            values[column] = column
    name, pk = table._meta.db_table, table._meta.pk.column
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO {name} ({', '.join(values)}) "
            f"SELECT {', '.join(values.values())} FROM {name} WHERE {pk} <= {last}"
        )


def _curate(rows: list[tuple[int, str, int | None]]) -> None:
    """What people would have added on the way: jobs, history, labels, sets and listings."""
    person = User.objects.create_user("curator", role=Role.CURATOR)
    for start in range(0, len(rows), PHOTOS_AN_UPLOAD):
        _upload(rows[start : start + PHOTOS_AN_UPLOAD], person, f"Upload {start}")
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE recognition_photo SET label_model_id = "
            "(SELECT car_model_id FROM recognition_prediction WHERE id = answer_id) "
            "WHERE id % 2 AND NOT label_other"
        )
        cursor.execute(
            "UPDATE recognition_photo SET job_id = "
            "(SELECT max(id) FROM jobs_job WHERE handler = %s AND subject = recognition_photo.id)",
            [services.RECOGNISE_HANDLER],
        )
    photos.Photo.objects.filter(pk__lte=len(rows) // 50).update(copy_group=(F("pk") + 1) / 2)
    _list([row for row in rows if row[2]])


def _upload(rows: list[tuple[int, str, int | None]], person: User, name: str) -> None:
    done = {"handler": services.RECOGNISE_HANDLER, "queue": Queue.BATCH, "state": State.DONE}
    done |= dict.fromkeys(["started_at", "finished_at"], timezone.now())
    Job.objects.bulk_create(Job(subject=pk, title=file, batch=name, **done) for pk, file, _ in rows)
    added = {"person": person, "kind": "photo", "run": uuid4()}
    Change.objects.bulk_create(
        Change(
            thing=pk,
            name=file,
            deed=f"added {file}",
            earlier=place,
            ends_run=place == len(rows) - 1,
            **added,
        )
        for place, (pk, file, _) in enumerate(rows)
    )
    photo_set = PhotoSet.objects.create(name=name)
    Member.objects.bulk_create(
        Member(photo_set=photo_set, photo_id=pk, path=file, label="cars") for pk, file, _ in rows
    )


def _list(rows: list[tuple[int, str, int | None]]) -> None:
    """Each listing claims the model of its first photo, and its photos take the claim."""
    rows = sorted(rows, key=lambda row: row[2])[: LISTINGS * PHOTOS_A_LISTING]
    listings = photos.Listing.objects.bulk_create(
        photos.Listing(name=f"Lot {number}", key=f"lot {number}", claim_id=model)
        for number, (_, _, model) in enumerate(rows[::PHOTOS_A_LISTING])
    )
    link = photos.Listing.photos.through
    link.objects.bulk_create(
        link(listing=listings[place // PHOTOS_A_LISTING], photo_id=pk)
        for place, (pk, _, _) in enumerate(rows)
    )
    claims = photos.Listing.objects.filter(photos=OuterRef("pk")).values("claim")
    photos.Photo.objects.filter(pk__in=link.objects.values("photo")).update(claim=Subquery(claims))


def add_studies() -> None:
    """A finished study of each kind. Their scores are drawn by lot, as measuring takes hours."""
    random, models = np.random.default_rng(0), cars.CarModel.objects.order_by("pk")[:STUDIED_MODELS]
    photo_set = PhotoSet.objects.create(name="Studied")
    unlabelled = photos.Photo.objects.filter(label_model=None).order_by("pk")[:STUDIED_PHOTOS]
    labels = [*(model.name for model in models), "other"]
    Member.objects.bulk_create(
        Member(photo_set=photo_set, photo=photo, path=photo.name, label=random.choice(labels))
        for photo in unlabelled
    )
    for kind, settings, invent in [
        (Kind.EVALUATION, studies.evaluation_settings(), _scores),
        (Kind.TRAINING, studies.training_settings(), _scores),
        (Kind.KEYPOINTS, {"pairs": PAIRS, "mask_rims": True}, _matches),
    ]:
        study = inputs.pin(kind, photo_set, settings | {"models": [model.pk for model in models]})
        study.save()
        Study.objects.filter(pk=study.pk).update(results=invent(study, random), headline="Random")


def _scores(study: Study, random: np.random.Generator) -> str:
    models, count = list(study.model_names.values()), len(study.cases)
    truth = np.array([[*models, case.label].index(case.label) for case in study.cases])
    own = truth[:, None] == np.arange(len(models))

    def outcome() -> Outcome:
        probability = 1 / (1 + np.exp(random.normal(4 - 6 * own, 1.5)))
        return Outcome(probability, 1 - probability, likeliest(probability, probability > 0.5))

    scores = {name for each in default_verifier().regressions.values() for name in each.weights}
    methods = study.settings["methods"]
    results = Results(
        models,
        truth,
        groups=np.arange(count),
        boxes=np.outer(random.uniform(100, 2000, count), [0, 0, 1, 0.5]),
        azimuths_deg=random.uniform(0, 360, count),
        scores={name: random.random(own.shape) for name in sorted(scores | {CHAMFER, ORIENTATION})},
        outcomes={method: outcome() for method in methods},
        lessons={method: [None] * len(models) for method in methods},
    )
    return stored.write(study, [summarise(results, method) for method in methods], results)


def _matches(study: Study, random: np.random.Generator) -> str:
    models = list(study.model_names.values())
    frames = [
        {"model": each.name, "turn": turn, "rims_masked": True, "name": view.name}
        for turn, each in enumerate(inputs.builds_of(study))
        for view in cars.View.objects.filter(build=each.build)
    ]
    cases = [case for case in study.cases if case.label in models]
    own = np.equal.outer([case.label for case in cases], [frame["model"] for frame in frames])
    cost = {"keypoints": {"frame": 500, "photo": 500}, "seconds": {"match": 1}}
    found = {
        "models": models,
        "frames": frames,
        "photos": [{"id": case.photo, "name": case.name, "label": case.label} for case in cases],
        "pairs": {pair: cost | {"matches": random.poisson(8 + 6 * own)} for pair in PAIRS},
        "pictures": [],
    }
    return stored.write_keypoints(study, score_study(found))
