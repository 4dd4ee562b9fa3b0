from django.urls import include, path, register_converter

from carsite.converters import IdConverter
from carsite.dashboard.api import root as api
from carsite.health import health
from carsite.metrics import metrics

register_converter(IdConverter, "id")

handler500 = "carsite.disk.server_error"

urlpatterns = [
    path("health", health, name="health"),
    path("metrics", metrics, name="metrics"),
    path("accounts/", include("carsite.accounts.urls")),
    path("api/", api.urls),
    path("jobs/", include("carsite.jobs.urls")),
    path("studies/", include("recognition.studies.urls")),
    path("", include("carsite.dashboard.urls")),
    path("", include("reconstruction.urls")),
    path("", include("reconstruction.corrections.urls")),
    path("", include("recognition.urls")),
]
