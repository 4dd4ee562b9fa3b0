"""Handlers that do nothing useful, in ways that the tests control."""

import os
import time

from django.conf import settings

from carsite.accounts.models import User
from carsite.jobs.runner import JobError


def write_result(run):
    run.report("writing", 0, 1)
    with run.commit():
        User.objects.create(username=f"result-{run.subject}-{User.objects.count()}")


def refuse(run):
    raise JobError("The frames cover half a turn. Upload a full turn.")


def break_midway(run):
    with run.commit():
        User.objects.create(username="result-half-written")
        raise ValueError("no such wheel")


def press_ctrl_c(run):
    raise KeyboardInterrupt


def wait_at_the_gate(run):
    """Says which process it is in, as its stage, until a file named `gate` appears."""
    while not (settings.DATA_DIR / "gate").exists():
        run.report(str(os.getpid()), 1, 4)
        time.sleep(0.05)
    write_result(run)


def fail_to_warm_up():
    raise OSError("no weights here")


def measure_photos(run):
    run.take_turns_in("measuring")
    for done in range(3):
        run.report("measuring", done, 2)
    write_result(run)
