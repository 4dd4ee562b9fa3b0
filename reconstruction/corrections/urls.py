from django.urls import path

from reconstruction.corrections import views
from reconstruction.views import viewer

app_name = "corrections"
urlpatterns = [
    path("frames/<int:pk>/mask.png", views.mask, name="mask"),
    path("frames/<int:pk>/corrections/", views.save, name="save"),
    path("frames/<int:pk>/lassos/undo/", views.undo_erasure, name="undo_lasso"),
    path("frames/<int:pk>/clicks/", views.click, name="click"),
    path("clicks/<int:pk>/", views.answer, name="answer"),
    path("builds/<int:pk>/comparable/", viewer.comparable, name="comparable"),
]
