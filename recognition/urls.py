from django.urls import path

from recognition import views

app_name = "recognition"
urlpatterns = [
    path("photos/", views.photo_list, name="photos"),
    path("photos/add/", views.add, name="add"),
    path("photos/rerun-stale/", views.rerun_stale, name="rerun_stale"),
    path("photos/<int:pk>/", views.photo_page, name="photo"),
    path("photos/<int:pk>/status/", views.status, name="status"),
    path("photos/<int:pk>/<slug:size>.jpg", views.preview, name="preview"),
    path("photos/<int:pk>/rerun/", views.rerun, name="rerun"),
    path("photos/<int:pk>/label/", views.label, name="label"),
    path("photos/<int:pk>/claim/", views.claim, name="claim"),
    path("photos/<int:pk>/box/", views.draw_box, name="draw_box"),
    path("photos/<int:pk>/box/undo/", views.erase_box, name="erase_box"),
    path("photos/<int:pk>/delete/", views.delete, name="delete"),
]
