from typing import Any
from uuid import uuid4

from django.core.exceptions import ValidationError
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from carsite.jobs.models import Job
from carsite.vision.box import Box
from reconstruction import names
from reconstruction.geometry.model import RealSize
from reconstruction.stored import FILE_NAME_LENGTH, StoredPicture, view_box

# From a bubble car to a coach, which catches lengths typed in millimetres or inches.
METRES = [
    MinValueValidator(1, "Give this in metres, from 1 to 20."),
    MaxValueValidator(20, "Give this in metres, from 1 to 20."),
]
YEARS = [MinValueValidator(1885), MaxValueValidator(2100)]
BODY_STYLES = {style: "SUV" if style == "suv" else style.title() for style in names.BODY_STYLES}


class KeptManager(models.Manager[Any]):
    def get_queryset(self) -> models.QuerySet[Any]:
        return super().get_queryset().filter(deleted_at=None)


class Deletable(models.Model):
    """A deleted row is only hidden, until it is purged."""

    created_at = models.DateTimeField(default=timezone.now, editable=False)
    deleted_at = models.DateTimeField(null=True, editable=False)

    objects = KeptManager()
    with_deleted = models.Manager()  # noqa: DJ012 (ruff takes the line above for a field)

    class Meta:
        abstract = True


class Measured(models.Model):
    length_m = models.FloatField("length (m)", null=True, blank=True, validators=METRES)
    wheelbase_m = models.FloatField("wheelbase (m)", null=True, blank=True, validators=METRES)

    class Meta:
        abstract = True

    @property
    def real_size(self) -> RealSize:
        return RealSize(self.length_m, self.wheelbase_m)


class CarModel(Deletable, Measured):
    name = models.CharField(max_length=names.MAX_NAME_LENGTH, validators=[names.check_name])
    key = models.CharField(max_length=names.MAX_NAME_LENGTH, editable=False)
    make = models.CharField(max_length=names.MAX_NAME_LENGTH, blank=True)
    first_year = models.PositiveSmallIntegerField(null=True, blank=True, validators=YEARS)
    last_year = models.PositiveSmallIntegerField(null=True, blank=True, validators=YEARS)
    body_style = models.CharField(max_length=20, blank=True, choices=BODY_STYLES)
    archived_at = models.DateTimeField(null=True, blank=True, editable=False)

    class Meta:
        ordering = ["key"]
        constraints = [
            models.UniqueConstraint("key", condition=Q(deleted_at=None), name="one_model_a_name")
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("reconstruction:model", args=[self.pk])

    def clean(self) -> None:
        self.name, self.key = names.tidy(self.name), names.name_key(self.name)
        if self.first_year and self.last_year and self.last_year < self.first_year:
            raise ValidationError({"last_year": "The last year comes before the first."})

    @property
    def years(self) -> str:
        return "–".join(map(str, sorted({self.first_year or 0, self.last_year or 0} - {0})))

    @property
    def summary(self) -> str:
        return " · ".join(filter(None, [self.make, self.get_body_style_display(), self.years]))


class Sequence(Deletable):
    """One turn of one car. `build` is the one that serves: the last that succeeded."""

    car_model = models.ForeignKey(CarModel, models.CASCADE, related_name="sequences")
    name = models.CharField(max_length=FILE_NAME_LENGTH)
    token = models.UUIDField(default=uuid4)
    digest = models.CharField(max_length=64)  # of its frames, in any order
    flip_front = models.BooleanField(default=False)
    build = models.OneToOneField("Build", models.SET_NULL, null=True, related_name="serves")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # the latest

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(
                "car_model", "digest", condition=Q(deleted_at=None), name="same_frames_once"
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse(
            "reconstruction:model", args=[self.car_model_id], query={"sequence": self.pk}
        )

    @property
    def folder(self) -> str:
        return f"sequences/{self.token.hex}"


class Frame(StoredPicture):
    sequence = models.ForeignKey(Sequence, models.CASCADE, related_name="frames")
    position = models.PositiveIntegerField()
    excluded = models.BooleanField(default=False)

    class Meta:
        ordering = ["position"]

    def get_absolute_url(self) -> str:
        return reverse("reconstruction:frame", args=[self.pk])

    @property
    def mask(self) -> "Mask | None":
        """The newest correction, or else the mask that came with the frame."""
        return max(self.masks.all(), key=lambda mask: (mask.corrected, mask.pk), default=None)


class Mask(models.Model):
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="masks")
    file = models.FileField(max_length=200)
    digest = models.CharField(max_length=64)
    corrected = models.BooleanField()  # by a person, as against given with the frames

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Mask of {self.frame}"


class Stage(models.Model):
    """The stored result of one step of a build."""

    sequence = models.ForeignKey(Sequence, models.CASCADE, related_name="stages")
    key = models.CharField(max_length=200)
    file = models.FileField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint("sequence", "key", name="one_result_a_key")]

    def __str__(self) -> str:
        return self.key


class BuildQuerySet(models.QuerySet["Build"]):
    def kept(self) -> "BuildQuerySet":
        return self.filter(sequence__deleted_at=None, sequence__car_model__deleted_at=None)

    def current(self) -> "BuildQuerySet":
        """The last good build of each sequence."""
        return self.kept().filter(serves__isnull=False)

    def serving(self) -> "BuildQuerySet":
        """Those that recognition uses."""
        return self.current().filter(sequence__car_model__archived_at=None)


class Build(models.Model):
    """One result of the pipeline, which never changes. The columns repeat what pages show."""

    sequence = models.ForeignKey(Sequence, models.CASCADE, related_name="builds")
    number = models.PositiveIntegerField()
    created_at = models.DateTimeField(default=timezone.now)
    format_version = models.PositiveIntegerField()
    networks = models.JSONField()

    digest = models.CharField(max_length=64)  # of the archive
    archive = models.FileField(max_length=200)
    signature = models.FileField(max_length=200)
    scene = models.FileField(max_length=200)  # what the 3D viewer downloads
    thumbnail = models.FileField(max_length=200)

    length_m = models.FloatField(null=True)
    focal_px = models.FloatField()
    tangency_px = models.FloatField()
    curves_kept = models.FloatField()
    curve_points = models.PositiveIntegerField()
    estimates = models.JSONField()
    warnings = models.JSONField()
    seconds = models.JSONField()  # [stage, seconds] pairs, as not every database keeps key order

    objects = BuildQuerySet.as_manager()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint("sequence", "number", name="one_build_a_number")]

    def __str__(self) -> str:
        return f"Build {self.number}"

    @property
    def total_seconds(self) -> float:
        return sum(seconds for _, seconds in self.seconds)


class View(models.Model):
    """What one build made of one frame."""

    build = models.ForeignKey(Build, models.CASCADE, related_name="views")
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="views")
    name = models.CharField(max_length=FILE_NAME_LENGTH)  # the frame's, when it was built
    position = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    box = models.JSONField()
    outline = models.TextField()  # SVG path data of the mended silhouette
    angle_deg = models.FloatField()
    tangency_px = models.FloatField(null=True)
    mask_agreement = models.FloatField()
    curves_kept = models.FloatField()
    mask_source = models.CharField(max_length=20)

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.name

    @property
    def view_box(self) -> str:
        return view_box(Box(*self.box), (self.width, self.height))


class Upload(Measured):
    """Files on their way from a browser. Its job unpacks them into `sequence`."""

    name = models.CharField(max_length=names.MAX_NAME_LENGTH, validators=[names.check_name])
    preview = models.BooleanField(default=False)  # the build waits until the frames are arranged
    token = models.UUIDField(default=uuid4, editable=False, unique=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    job = models.ForeignKey(Job, models.SET_NULL, null=True, editable=False, related_name="+")
    sequence = models.ForeignKey(Sequence, models.CASCADE, null=True, editable=False)

    def __str__(self) -> str:
        return self.name

    @property
    def folder(self) -> str:
        return f"uploads/{self.token.hex}"

    @property
    def current_job(self) -> Job:
        """Of a committed upload: its unpacking, and then its sequence's build."""
        job = (self.sequence and self.sequence.job) or self.job
        assert job is not None
        return job

    @property
    def awaits_arranging(self) -> bool:
        """Whether its frames are unpacked, and no build has been asked for since."""
        if not (self.preview and self.sequence and self.job_id):
            return False
        return (self.sequence.job_id or 0) < self.job_id


class UploadPart(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    name = models.CharField(max_length=FILE_NAME_LENGTH)
    file = models.FileField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint("upload", "name", name="one_part_a_name")]

    def __str__(self) -> str:
        return self.name
