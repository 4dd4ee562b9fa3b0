from django.urls import path

from carsite.jobs import views

app_name = "jobs"
urlpatterns = [
    path("", views.queue, name="list"),
    path("banner/", views.banner, name="banner"),
    path("<int:pk>/", views.detail, name="detail"),
    path("<int:pk>/cancel/", views.cancel, name="cancel"),
    path("<int:pk>/retry/", views.retry, name="retry"),
]
