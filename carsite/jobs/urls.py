from django.urls import path

from carsite.jobs import views

app_name = "jobs"
urlpatterns = [
    path("", views.queue, name="list"),
    path("banner/", views.banner, name="banner"),
    path("<id:pk>/", views.detail, name="detail"),
    path("<id:pk>/cancel/", views.cancel, name="cancel"),
    path("<id:pk>/retry/", views.retry, name="retry"),
]
