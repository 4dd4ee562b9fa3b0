from django.urls import path

from reconstruction.views import arranging, catalogue, frames, uploads

app_name = "reconstruction"
urlpatterns = [
    path("models/add/", uploads.add_page, name="add"),
    path("models/<id:pk>/", catalogue.model_page, name="model"),
    path("sequences/<id:pk>/status/", catalogue.sequence_status, name="status"),
    path("sequences/<id:pk>/rebuild/", catalogue.rebuild, name="rebuild"),
    path("sequences/<id:pk>/arrange/", arranging.arrange, name="arrange"),
    path("sequences/<id:pk>/flip/", catalogue.flip_front, name="flip"),
    path("sequences/<id:pk>/delete/", catalogue.delete_sequence, name="delete_sequence"),
    path("builds/<id:pk>/scene.bin", catalogue.scene, name="scene"),
    path("builds/<id:pk>/thumbnail.jpg", catalogue.thumbnail, name="thumbnail"),
    path("builds/<id:pk>/model.<str:suffix>", catalogue.download, name="download"),
    path("frames/<id:pk>/", frames.frame_page, name="frame"),
    path("frames/<id:pk>/<slug:size>.jpg", frames.preview, name="preview"),
    path("frames/<id:pk>/mask/", frames.replace_mask, name="replace_mask"),
    path("frames/<id:pk>/mask/undo/", frames.undo_mask, name="undo_mask"),
    path("frames/<id:pk>/exclude/", frames.exclude, name="exclude"),
    path("uploads/", uploads.start, name="start_upload"),
    path("uploads/<id:pk>/", uploads.status, name="upload"),
    path("uploads/<id:pk>/files/", uploads.add_part, name="add_part"),
    path("uploads/<id:pk>/commit/", uploads.commit, name="commit"),
    path("uploads/<id:pk>/discard/", uploads.discard, name="discard"),
    path("capture/", catalogue.capture_guide, name="capture"),
]
