"""The toy pipeline and matcher as a worker runs them, with a gate at each step."""

import os
import time
from types import SimpleNamespace

from django.db.models.signals import post_save
from django.dispatch import receiver

from recognition.models import Prediction
from reconstruction.geometry.stages import STAGES
from reconstruction.models import Build
from tests.faults.gates import reach
from tests.recognition.toys import ToyMatcher
from tests.reconstruction.toys import toy_model

Catalogue = list


def warm_up():
    pass


def build_curve_model(frames, report, *, store, **options):
    for stage in STAGES:
        report(stage, 0, len(frames))
        reach(stage)
        if store.get(stage) is None:
            store[stage] = b"result"
    return toy_model([frame.name for frame in frames])


def Entry(model, build, signature, load):
    return SimpleNamespace(model=model, build=build, load=load)


def recognize(*arguments, **options):
    reach("matching")
    time.sleep(float(os.environ.get("TOY_MATCHING_S", 0)))
    answers = ToyMatcher()(*arguments, **options)
    reach("matched")
    return answers


@receiver(post_save, sender=Build)
@receiver(post_save, sender=Prediction)
def in_the_commit(sender, **signal):
    reach(f"committing a {sender.__name__.lower()}")
