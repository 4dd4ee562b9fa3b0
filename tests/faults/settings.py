"""The real site, but for toys in place of the pipeline and the matcher, and gates in its way."""

import sys
from importlib import import_module
from types import ModuleType

from carsite.settings import *  # noqa: F403


def _toy(name):
    """On first use, as a worker must fork before it loads OpenCV."""
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module("tests.faults.toys"), name)


for _name in (
    "reconstruction.geometry.build",
    "recognition.matching.catalogue",
    "recognition.matching.recognize",
):
    sys.modules[_name] = ModuleType(_name)
    sys.modules[_name].__getattr__ = _toy

WORKER_WARM_UP = "tests.faults.toys.warm_up"
STORAGES["default"] = {"BACKEND": "tests.faults.gates.GatedStorage"}  # noqa: F405
