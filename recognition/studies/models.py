from functools import cached_property
from typing import Any, NamedTuple

from django.db import models
from django.urls import reverse
from django.utils import timezone

from carsite.jobs.models import Job
from recognition.models import Photo
from reconstruction.models import Build, Frame
from reconstruction.stored import FILE_NAME_LENGTH


class Kind(models.TextChoices):
    EVALUATION = "evaluation"
    TRAINING = "training"
    KEYPOINTS = "keypoints", "Keypoint study"


class PhotoSet(models.Model):
    """The photos that came in one folder, whose subfolders were their labels."""

    name = models.CharField(max_length=FILE_NAME_LENGTH, unique=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name


class Member(models.Model):
    photo_set = models.ForeignKey(PhotoSet, models.CASCADE, related_name="members")
    photo = models.ForeignKey(Photo, models.CASCADE, related_name="memberships")
    path = models.CharField(max_length=FILE_NAME_LENGTH)  # within the folder
    label = models.CharField(max_length=FILE_NAME_LENGTH)  # its subfolder, which may be no model

    class Meta:
        constraints = [models.UniqueConstraint("photo_set", "photo", name="once_in_a_set")]

    def __str__(self) -> str:
        return self.path


class HandPose(models.Model):
    """A person's pose of a photo's main car. It serves every model, as all have length 1."""

    photo = models.OneToOneField(Photo, models.CASCADE, related_name="hand_pose")
    camera = models.JSONField()

    def __str__(self) -> str:
        return f"Pose of {self.photo}"


class PointPair(models.Model):
    """A person's word that a pixel of a photo and a pixel of a frame show one point of a car."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="point_pairs")
    frame = models.ForeignKey(Frame, models.CASCADE, related_name="+")
    in_photo = models.JSONField()  # x and y
    in_frame = models.JSONField()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"A point of {self.photo} in {self.frame}"


class Refinement(models.Model):
    """A request to snap a rough pose onto a photo's edges. Only a photo's latest is kept."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="refinements")
    build = models.ForeignKey(Build, models.CASCADE, related_name="+")
    start = models.JSONField(null=True)  # a camera; null to start from the point pairs
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    result = models.JSONField(null=True)  # {"cameras": each step's, "fit": the last one's}

    def __str__(self) -> str:
        return f"Refinement of {self.photo}"


class Measurement(models.Model):
    """A cached record of `Bench`. No label has a part in it."""

    photo = models.ForeignKey(Photo, models.CASCADE, related_name="+")
    key = models.CharField(max_length=64)  # a digest of all that the record depends on
    bench = models.CharField(max_length=64, db_index=True)  # as `Study.bench`, for clearing up
    record = models.JSONField()

    class Meta:
        constraints = [models.UniqueConstraint("photo", "key", name="one_record_a_key")]

    def __str__(self) -> str:
        return self.key


class Case(NamedTuple):
    """A photo as a study saw it."""

    photo: int
    name: str
    label: str
    box: list[float] | None  # drawn by a person
    pose: dict[str, Any] | None  # set by hand


class Study(models.Model):
    """One run, with its inputs pinned as they were when it was asked for."""

    kind = models.CharField(max_length=20, choices=Kind)
    created_at = models.DateTimeField(default=timezone.now)

    photo_set = models.ForeignKey(PhotoSet, models.SET_NULL, null=True)
    source = models.CharField(max_length=FILE_NAME_LENGTH)  # the set's name; blank for all photos
    settings = models.JSONField()
    builds = models.JSONField()  # rows of `Serving`
    photos = models.JSONField()  # rows of `Case`
    bench = models.CharField(max_length=64)  # a digest of the builds and of the matching code
    default_verifier = models.CharField(max_length=100)  # the shipped one's version
    trained_verifier = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")

    results = models.FileField(max_length=200, blank=True)
    headline = models.CharField(max_length=200, blank=True)

    class Meta:
        ordering = ["-pk"]
        verbose_name_plural = "studies"

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("studies:study", args=[self.pk])

    @property
    def folder(self) -> str:
        return f"studies/{self.pk}"

    @cached_property
    def cases(self) -> list[Case]:
        return [Case(*row) for row in self.photos]

    @cached_property
    def model_names(self) -> dict[int, str]:
        """By the model's id, in the order of the results' columns."""
        return {model: name for _, model, name, *_ in self.builds}

    @property
    def hand_poses(self) -> int:
        return sum(case.pose is not None for case in self.cases)


class Activation(models.Model):
    """The newest row names the verifier in use. To roll back is to delete it."""

    training = models.ForeignKey(Study, models.CASCADE, related_name="activations")

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Activation of {self.training}"
