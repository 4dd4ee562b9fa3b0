"""A small site on which every table has a row 1, and every address that leads into it."""

from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.test import Client
from django.utils import timezone

from carsite.accounts import invitations, tokens
from carsite.accounts.history import changes, middleware
from carsite.accounts.history.things import thing_at
from carsite.accounts.models import Role
from carsite.jobs.models import Job
from recognition import listings
from recognition.models import Look, Photo, PhotoZip
from recognition.studies.models import HandPose, Member, Refinement
from reconstruction.corrections.models import MaskClick
from reconstruction.models import Sequence, Upload
from tests.conftest import signed_in
from tests.reconstruction.toys import mask_png, toy_view
from tests.walk.addresses import address, routes

MARKUP = "<img src=x>"
FORM = {"name": "other", "model": 1, "frame": 1}  # enough to get past most views' first check
on_a_fresh_database = pytest.mark.django_db(transaction=True, reset_sequences=True)


def person(role):
    """Sends both a session's cookie and a token, for pages and for the API."""
    client = signed_in(role)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {tokens.issue(client.user, MARKUP)}"
    return client


@contextmanager
def undone():
    """Yields the queries' SQL and parameters, and takes back whatever they wrote."""
    queries = []

    def note(execute, sql, params, many, context):
        queries.append((sql, params))
        return execute(sql, params, many, context)

    with transaction.atomic(), connection.execute_wrapper(note):
        yield queries
        transaction.set_rollback(True)


class Site:
    def __init__(self):
        self.outsider = Client()
        self.viewer, self.curator, self.admin = map(person, Role)
        link = invitations.invite(Role.VIEWER, note=MARKUP, invited_by=self.admin.user)
        self.routes = routes()
        self.urls = {name: address(name, route) for name, route in self.routes.items()}
        self.urls["accounts:join"] = link


@pytest.fixture
def site(built, recognised, studied, monkeypatch):
    at_once = SimpleNamespace(on_commit=lambda note: note())  # so that undone changes are recorded
    monkeypatch.setattr(middleware, "transaction", at_once)
    built(f"Kia K9 {MARKUP}"), recognised(name=MARKUP)
    studied("train")
    sequence = Sequence.objects.get(pk=1)
    Upload.objects.create(name=MARKUP, sequence=sequence, job=Job.objects.first())
    listings.file_under(Photo.objects.get(pk=1), MARKUP, sequence.car_model)
    photo, frame = Photo.objects.get(pk=1), sequence.frames.first()
    Photo.objects.filter(pk__lte=2).update(copy_group=1)
    Look.objects.update_or_create(detection_id=1, defaults={"edge_map": mask_png()})
    PhotoZip.objects.create(name=MARKUP, settings={}, job=sequence.job)
    HandPose.objects.create(photo=photo, camera=toy_view("1.png", 40).camera.to_json())
    Refinement.objects.create(photo=photo, build=sequence.build)
    MaskClick.objects.create(frame=frame, mask=mask_png(), x=1, y=1, job=sequence.job)
    Photo.objects.filter(pk=3).update(deleted_at=timezone.now())
    Member.objects.get_or_create(photo_set_id=1, photo=photo)
    site = Site()
    changes.record(site.curator.user, "recognition:label", MARKUP, thing_at("/listings/1/"))
    return site
