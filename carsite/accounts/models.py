from datetime import datetime, timedelta
from uuid import uuid4

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

INVITATION_LIFE = timedelta(days=7)  # outlasts a week off, but not a forgotten mailbox


class Role(models.TextChoices):
    VIEWER = "viewer"
    CURATOR = "curator"
    ADMIN = "admin"


class User(AbstractUser):
    role = models.CharField(max_length=10, choices=Role, default=Role.VIEWER)

    REQUIRED_FIELDS = ["role"]  # what `createsuperuser` asks for

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def can_curate(self) -> bool:
        return self.role in (Role.CURATOR, Role.ADMIN)


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> "InvitationQuerySet":
        return self.filter(created_at__gt=timezone.now() - INVITATION_LIFE)


class Invitation(models.Model):
    """A link that creates one account. Only its digest is kept, and using it deletes it."""

    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role, default=Role.CURATOR)
    note = models.CharField("who is it for?", max_length=100, blank=True)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True)  # none for the first admin
    created_at = models.DateTimeField(default=timezone.now)

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return self.note or f"A new {self.role}"

    @property
    def expires_at(self) -> datetime:
        return self.created_at + INVITATION_LIFE


class ApiToken(models.Model):
    """Only its digest is kept, and revoking it deletes it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField("what is it for?", max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    used_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name


class SignInAttempt(models.Model):
    """A try at a password that has not succeeded."""

    username = models.CharField(max_length=150)
    address = models.CharField(max_length=64)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"{self.username} from {self.address}"


class ThingKind(models.TextChoices):
    MODEL = "model"
    UPLOAD = "upload"
    PHOTO = "photo"
    LISTING = "listing"
    SET = "set"
    STUDY = "study"
    JOB = "job"
    PERSON = "person"
    INVITATION = "invitation"
    TOKEN = "token"


class Change(models.Model):
    """What one request did, in the words of that time, so that it outlives the thing."""

    person = models.ForeignKey(User, models.PROTECT, related_name="+")
    made_at = models.DateTimeField(default=timezone.now, db_index=True)
    action = models.CharField(max_length=100)  # the name of the URL
    deed = models.TextField()
    detail = models.TextField(blank=True)

    kind = models.CharField(max_length=20, choices=ThingKind, blank=True)
    thing = models.BigIntegerField(null=True, db_index=True)
    name = models.TextField(blank=True)
    url = models.TextField(blank=True)

    run = models.UUIDField(default=uuid4, db_index=True)  # like changes, one soon after another
    earlier = models.PositiveIntegerField(default=0)  # changes before this one in its run
    ends_run = models.BooleanField(default=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [
            models.Index(fields=["id"], condition=models.Q(ends_run=True), name="ends_of_runs")
        ]

    def __str__(self) -> str:
        return f"{self.person} {self.deed}"

    @property
    def around_name(self) -> tuple[str, str]:
        """The deed's words before and after the thing's name."""
        before, _, after = self.deed.rpartition(self.name) if self.name else (self.deed, "", "")
        return before, after

    @property
    def by_api(self) -> bool:
        return self.action.startswith("api:")
