"""The real site on whatever storage the environment names, with toys in place of the networks."""

from carsite import environment
from tests.faults.settings import *  # noqa: F403

STORAGES["default"] = environment.file_storage()  # noqa: F405
