import posixpath
from collections import defaultdict
from collections.abc import Iterator
from typing import TypeVar, get_args
from uuid import uuid4

from django.db import models
from django.db.models import Func, Q
from django.urls import reverse

from carsite.jobs.models import Job
from carsite.vision.box import Box
from recognition.matching.answers import OTHER, Method
from reconstruction.models import Build, CarModel, Deletable, View
from reconstruction.stored import FILE_NAME_LENGTH, StoredPicture, view_box

Id = TypeVar("Id")
METHODS: tuple[Method, ...] = get_args(Method)
LISTING_NAME_LENGTH = 200
CROP_MARGIN = 0.08
IDS_A_QUERY = 500  # well under the variables that SQLite takes
GOOD_FIT, FAIR_FIT = 0.66, 0.33  # shares of a stroke that lie on the photo's edges
DUE = "waiting"  # a stored verdict that has yet to be worked out
# All that a verdict takes from a photo's row. An answer never changes, so its id stands for it.
# It has no parameters, as SQLite would then not see that a query matches the index on it.
STANDING = Func(
    *(
        Func(part, template="coalesce(CAST(%(expressions)s AS text), '')")
        for part in ("answer", "label_model", "label_other", "claim", Q(deleted_at=None))
    ),
    arg_joiner=" || ' ' || ",  # in the migration's order, or Django would see a change
    output_field=models.CharField(),
    template="(%(expressions)s)",
)
UNJUDGED = ~Q(judged=STANDING)


class Verdict(models.TextChoices):
    MATCH = "match", "Claim holds"
    UNSURE = "unsure", "Claim unsure"
    MISMATCH = "mismatch", "Claim fails"


class Cluster(models.Model):
    """“Other” cars that look alike, and so may be one model that the catalogue lacks."""

    nearest = models.ForeignKey(CarModel, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return f"Cluster {self.pk}"


class Photo(Deletable, StoredPicture):
    """People set the label and the claim, which no job changes."""

    token = models.UUIDField(default=uuid4)
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    method = models.CharField(max_length=20, default="fused")

    label_model = models.ForeignKey(CarModel, models.SET_NULL, null=True, related_name="labelled")
    label_other = models.BooleanField(default=False)
    labelled_at = models.DateTimeField(null=True)  # when the label last changed
    claim = models.ForeignKey(CarModel, models.SET_NULL, null=True, related_name="claimed")

    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest
    answer = models.OneToOneField("Prediction", models.SET_NULL, null=True, related_name="answers")
    error = models.CharField(max_length=100, blank=True)  # why no car has an answer

    copy_group = models.BigIntegerField(null=True, db_index=True)  # near-duplicates share it
    copies_accepted = models.BooleanField(default=False)  # a person wants them left as they are
    cluster = models.ForeignKey(Cluster, models.SET_NULL, null=True, related_name="photos")

    judged = models.CharField(max_length=80, default="")  # its STANDING when `rulings` last looked
    verdict = models.CharField(max_length=10, default="", db_index=True)  # on a claim of its own

    class Meta:
        ordering = ["-pk"]
        # Without the first, SQLite counts through the index of digests, in random order.
        # It leads with the id, or SQLite would also choose it over every better index.
        # Its other columns spare most filters from reading the rows, which are ten times wider.
        indexes = [
            models.Index(
                fields=["id", "deleted_at", "answer", "job", "label_model", "label_other", "error"],
                condition=Q(deleted_at=None),
                name="photos_kept",
            ),
            models.Index(
                fields=["deleted_at"], condition=Q(deleted_at__isnull=False), name="photos_binned"
            ),
            models.Index(fields=["id"], condition=UNJUDGED, name="photos_unjudged"),
        ]
        constraints = [
            models.UniqueConstraint(
                "digest", condition=Q(deleted_at=None), name="one_photo_a_file"
            ),
            models.CheckConstraint(
                condition=Q(label_model=None) | Q(label_other=False), name="one_label_a_photo"
            ),
        ]

    def get_absolute_url(self) -> str:
        return reverse("recognition:photo", args=[self.pk])

    @property
    def folder(self) -> str:
        return f"photos/{self.token.hex}"

    @property
    def box(self) -> Box:
        return Box(0, 0, self.width, self.height)

    @property
    def label(self) -> str | None:
        return _label(self.label_model, self.label_other)

    @property
    def car_view_box(self) -> str:
        """Around its main car, if it has one."""
        car = self.answer.detection.rectangle.padded(CROP_MARGIN) if self.answer else self.box
        return view_box(car, (self.width, self.height))


class Arrival(models.Model):
    """A path under which a photo was uploaded. One file may come under several."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="arrivals")
    path = models.CharField(max_length=FILE_NAME_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint("photo", "path", name="one_arrival_a_path")]

    def __str__(self) -> str:
        return self.path


class Print(models.Model):
    """The fingerprint by which a photo's near-duplicates are found."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True, related_name="print")
    pixels = models.TextField()
    compared = models.BooleanField(default=False, db_index=True)

    def __str__(self) -> str:
        return f"Print of {self.photo}"


class PhotoZip(models.Model):
    """A zip of photos. Its file goes once it is unpacked, and its row once that has been read."""

    name = models.CharField(max_length=FILE_NAME_LENGTH)
    file = models.FileField(max_length=200)
    settings = models.JSONField()  # an `intake.Filing`
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    added = models.PositiveIntegerField(default=0)
    problems = models.JSONField(default=list)  # a line for each file that was left out

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        """Blank once the file has gone."""
        return posixpath.dirname(str(self.file))


class Listing(models.Model):
    """Photos that should show one car. A stock photo may be in many listings."""

    name = models.CharField(max_length=LISTING_NAME_LENGTH)
    key = models.CharField(max_length=LISTING_NAME_LENGTH, unique=True)
    claim = models.ForeignKey(CarModel, models.SET_NULL, null=True, related_name="+")
    photos = models.ManyToManyField(Photo, related_name="listings")
    verdict = models.CharField(max_length=10, default=DUE, db_index=True)  # `rulings` keeps it

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("recognition:listing", args=[self.pk])


class DrawnBox(models.Model):
    """A person's word that a car is here. It outlives every re-run."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="drawn_boxes")
    box = models.JSONField()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"A box on {self.photo}"


class Detection(models.Model):
    """One car in a photo. Drawn boxes rank first, and then the largest cars."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="detections")
    rank = models.PositiveIntegerField()
    box = models.JSONField()
    drawn = models.ForeignKey(DrawnBox, models.SET_NULL, null=True)

    def __str__(self) -> str:
        return f"Car {self.rank + 1}"

    @property
    def rectangle(self) -> Box:
        return Box(*self.box)

    @property
    def view_box(self) -> str:
        return view_box(self.rectangle.padded(CROP_MARGIN), (self.photo.width, self.photo.height))


class Look(models.Model):
    """What recognition saw of a car. It is bulky, so lists of detections do without it."""

    detection = models.OneToOneField(
        Detection, models.CASCADE, primary_key=True, related_name="look"
    )
    appearance = models.BinaryField(null=True)  # the network's vector
    edge_map = models.BinaryField(null=True)  # a PNG of one bit a pixel
    edge_box = models.JSONField(null=True)  # the part of the photo that it covers

    def __str__(self) -> str:
        return f"Look of {self.detection}"

    @property
    def edge_rectangle(self) -> Box | None:
        return Box(*self.edge_box) if self.edge_box else None


class Alignment(models.Model):
    """One build laid over one car, by the curves of one of its views."""

    detection = models.ForeignKey(Detection, models.CASCADE, related_name="alignments")
    view = models.ForeignKey(View, models.CASCADE, related_name="+")
    camera = models.JSONField()
    azimuth_deg = models.FloatField()
    start = models.CharField(max_length=50)
    chamfer = models.FloatField()
    orientation = models.FloatField()
    strokes = models.JSONField()  # [fit, telling, SVG path data], for the candidates shown

    def __str__(self) -> str:
        return f"Alignment of {self.detection}"

    @property
    def layers(self) -> list[tuple[str, str]]:
        """The strokes joined into a few paths, each with its CSS classes."""
        paths: dict[str, str] = defaultdict(str)
        for fit, telling, path in sorted(self.strokes):
            grade = "good" if fit >= GOOD_FIT else "fair" if fit >= FAIR_FIT else "poor"
            paths[f"fit-{grade} telling" if telling else f"fit-{grade}"] += path
        return list(paths.items())


class Prediction(models.Model):
    """The verdict on one car, by one verifier against one catalogue."""

    detection = models.OneToOneField(Detection, models.CASCADE, related_name="prediction")
    method = models.CharField(max_length=20)
    verifier = models.CharField(max_length=100)
    catalogue = models.CharField(max_length=64)  # a digest of the builds that served

    car_model = models.ForeignKey(CarModel, models.CASCADE, null=True, related_name="+")
    other = models.BooleanField()
    error = models.CharField(max_length=100, blank=True)
    close_call = models.BooleanField()
    probability = models.FloatField(null=True)  # the best candidate's
    margin = models.FloatField(null=True)  # from the likeliest label to the next, "other" included
    claim = models.ForeignKey(CarModel, models.SET_NULL, null=True, related_name="+")
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)

    def __str__(self) -> str:
        return self.label or self.error

    @property
    def label(self) -> str | None:
        return _label(self.car_model, self.other)


class Candidate(models.Model):
    prediction = models.ForeignKey(Prediction, models.CASCADE, related_name="candidates")
    rank = models.PositiveIntegerField()
    build = models.ForeignKey(Build, models.CASCADE, related_name="+")
    probability = models.FloatField()
    scores = models.JSONField()
    alignment = models.OneToOneField(Alignment, models.CASCADE, null=True)

    class Meta:
        ordering = ["rank"]

    def __str__(self) -> str:
        return self.car_model.name

    @property
    def car_model(self) -> CarModel:
        return self.build.sequence.car_model


def in_parts(ids: list[Id]) -> Iterator[list[Id]]:
    return (ids[start : start + IDS_A_QUERY] for start in range(0, len(ids), IDS_A_QUERY))


def _label(car_model: CarModel | None, other: bool) -> str | None:
    return car_model.name if car_model else OTHER if other else None
