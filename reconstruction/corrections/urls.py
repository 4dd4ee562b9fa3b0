from django.urls import path

from reconstruction.corrections import views
from reconstruction.views import viewer

app_name = "corrections"
urlpatterns = [
    path("frames/<id:pk>/mask.png", views.mask, name="mask"),
    path("frames/<id:pk>/corrections/", views.save, name="save"),
    path("frames/<id:pk>/lassos/undo/", views.undo_erasure, name="undo_lasso"),
    path("frames/<id:pk>/clicks/", views.click, name="click"),
    path("clicks/<id:pk>/", views.answer, name="answer"),
    path("builds/<id:pk>/comparable/", viewer.comparable, name="comparable"),
]
