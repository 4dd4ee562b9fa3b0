from django.urls import path

from carsite.dashboard.views import bin, catalogue, home

app_name = "dashboard"
urlpatterns = [
    path("", home.home, name="home"),
    path("samples/", home.load_samples, name="samples"),
    path("models/", catalogue.model_list, name="models"),
    path("models/<int:pk>/card/", catalogue.model_card, name="card"),
    path("models/<int:pk>/edit/", catalogue.edit, name="edit"),
    path("models/<int:pk>/revert/", catalogue.revert, name="revert"),
    path("models/<int:pk>/merge/", catalogue.merge, name="merge"),
    path("models/<int:pk>/archive/", catalogue.archive, name="archive"),
    path("models/<int:pk>/unarchive/", catalogue.unarchive, name="unarchive"),
    path("models/<int:pk>/delete/", catalogue.delete, name="delete"),
    path("bin/", bin.bin_page, name="bin"),
    path("bin/<slug:kind>/<int:pk>/restore/", bin.restore, name="restore"),
    path("bin/purge/", bin.purge, name="purge"),
]
