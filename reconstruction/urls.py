from django.urls import path

from reconstruction.views import arranging, catalogue, frames, uploads

app_name = "reconstruction"
urlpatterns = [
    path("models/add/", uploads.add_page, name="add"),
    path("models/<int:pk>/", catalogue.model_page, name="model"),
    path("sequences/<int:pk>/status/", catalogue.sequence_status, name="status"),
    path("sequences/<int:pk>/rebuild/", catalogue.rebuild, name="rebuild"),
    path("sequences/<int:pk>/arrange/", arranging.arrange, name="arrange"),
    path("sequences/<int:pk>/flip/", catalogue.flip_front, name="flip"),
    path("sequences/<int:pk>/delete/", catalogue.delete_sequence, name="delete_sequence"),
    path("builds/<int:pk>/scene.bin", catalogue.scene, name="scene"),
    path("builds/<int:pk>/thumbnail.jpg", catalogue.thumbnail, name="thumbnail"),
    path("builds/<int:pk>/model.<str:suffix>", catalogue.download, name="download"),
    path("frames/<int:pk>/", frames.frame_page, name="frame"),
    path("frames/<int:pk>/<slug:size>.jpg", frames.preview, name="preview"),
    path("frames/<int:pk>/mask/", frames.replace_mask, name="replace_mask"),
    path("frames/<int:pk>/mask/undo/", frames.undo_mask, name="undo_mask"),
    path("frames/<int:pk>/exclude/", frames.exclude, name="exclude"),
    path("uploads/", uploads.start, name="start_upload"),
    path("uploads/<int:pk>/", uploads.status, name="upload"),
    path("uploads/<int:pk>/files/", uploads.add_part, name="add_part"),
    path("uploads/<int:pk>/commit/", uploads.commit, name="commit"),
    path("uploads/<int:pk>/discard/", uploads.discard, name="discard"),
    path("capture/", catalogue.capture_guide, name="capture"),
]
