from django.urls import path

from carsite.dashboard import views

app_name = "dashboard"
urlpatterns = [
    path("", views.home, name="home"),
    path("samples/", views.load_samples, name="samples"),
    path("bin/", views.bin_page, name="bin"),
    path("bin/<slug:kind>/<int:pk>/restore/", views.restore, name="restore"),
    path("bin/purge/", views.purge, name="purge"),
]
