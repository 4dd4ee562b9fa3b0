"""A real site whose workers load no network."""

from carsite.settings import *  # noqa: F403

WORKER_WARM_UP = "tests.jobs.toys.fail_to_warm_up"
