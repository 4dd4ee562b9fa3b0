from django.urls import path

from recognition.studies.views import aligning, keypoints, photo_sets, photos, results, runs

app_name = "studies"
urlpatterns = [
    path("", runs.study_list, name="list"),
    path("new/<slug:kind>/", runs.new, name="new"),
    path("sets/", photo_sets.set_list, name="sets"),
    path("sets/preview/", photo_sets.preview, name="preview_set"),
    path("sets/add/", photo_sets.add, name="add_to_set"),
    path("sets/<id:pk>/delete/", photo_sets.delete, name="delete_set"),
    path("poses/import/", photo_sets.import_poses, name="import_poses"),
    path("poses.jsonl", photo_sets.export_poses, name="export_poses"),
    path("align/", aligning.next_photo, name="align_next"),
    path("photos/<id:pk>/align/", aligning.page, name="align"),
    path("photos/<id:pk>/model.json", aligning.model, name="align_model"),
    path("photos/<id:pk>/pose/", aligning.save, name="save_pose"),
    path("photos/<id:pk>/pose/remove/", aligning.remove, name="remove_pose"),
    path("photos/<id:pk>/pose/refine/", aligning.refine, name="refine_pose"),
    path("photos/<id:pk>/pairs/", aligning.add_pair, name="add_pair"),
    path("photos/<id:pk>/pairs/remove/", aligning.remove_pair, name="remove_pair"),
    path("refinements/<id:pk>/", aligning.refinement, name="refinement"),
    path("<id:pk>/", runs.study_page, name="study"),
    path("<id:pk>/status/", runs.status, name="status"),
    path("<id:pk>/rerun/", runs.rerun, name="rerun"),
    path("<id:pk>/repeat/", runs.repeat, name="repeat"),
    path("<id:pk>/activate/", runs.activate, name="activate"),
    path("<id:pk>/roll-back/", runs.roll_back, name="roll_back"),
    path("<id:pk>/delete/", runs.delete, name="delete"),
    path("<id:pk>/answers/", results.answers, name="answers"),
    path("<id:pk>/models/<id:column>/", results.model, name="model"),
    path("<id:pk>/export/<str:name>", results.export, name="export"),
    path("<id:pk>/photos/", photos.photos, name="photos"),
    path("<id:pk>/compare/", photos.compare, name="compare"),
    path("<id:pk>/<slug:method>/<id:row>-<id:column>.svg", photos.overlay, name="overlay"),
    path("<id:pk>/keypoints/<id:index>.jpg", keypoints.picture, name="keypoints"),
]
