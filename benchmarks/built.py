"""The models that `build_models` has left in the data folder, for benchmarks to use."""

import os

import django

from recognition.matching.catalogue import Catalogue


def built_catalogue() -> Catalogue:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "carsite.settings")
    django.setup()
    from recognition import predictions

    return predictions.catalogue_of(predictions.serving_builds())
