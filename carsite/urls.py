from django.urls import include, path

from carsite.health import health

urlpatterns = [
    path("health", health, name="health"),
    path("accounts/", include("carsite.accounts.urls")),
    path("jobs/", include("carsite.jobs.urls")),
    path("", include("carsite.dashboard.urls")),
    path("", include("reconstruction.urls")),
    path("", include("recognition.urls")),
]
