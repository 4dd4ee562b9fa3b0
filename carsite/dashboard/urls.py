from django.urls import path

from carsite.dashboard.views import bin, catalogue, home

app_name = "dashboard"
urlpatterns = [
    path("", home.home, name="home"),
    path("samples/", home.load_samples, name="samples"),
    path("models/", catalogue.model_list, name="models"),
    path("models/<id:pk>/card/", catalogue.model_card, name="card"),
    path("models/<id:pk>/edit/", catalogue.edit, name="edit"),
    path("models/<id:pk>/revert/", catalogue.revert, name="revert"),
    path("models/<id:pk>/merge/", catalogue.merge, name="merge"),
    path("models/<id:pk>/archive/", catalogue.archive, name="archive"),
    path("models/<id:pk>/unarchive/", catalogue.unarchive, name="unarchive"),
    path("models/<id:pk>/delete/", catalogue.delete, name="delete"),
    path("bin/", bin.bin_page, name="bin"),
    path("bin/<slug:kind>/<id:pk>/restore/", bin.restore, name="restore"),
    path("bin/purge/", bin.purge, name="purge"),
]
