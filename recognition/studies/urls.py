from django.urls import path

from recognition.studies.views import aligning, keypoints, photo_sets, photos, results, runs

app_name = "studies"
urlpatterns = [
    path("", runs.study_list, name="list"),
    path("new/<slug:kind>/", runs.new, name="new"),
    path("sets/", photo_sets.set_list, name="sets"),
    path("sets/preview/", photo_sets.preview, name="preview_set"),
    path("sets/add/", photo_sets.add, name="add_to_set"),
    path("sets/<int:pk>/delete/", photo_sets.delete, name="delete_set"),
    path("poses/import/", photo_sets.import_poses, name="import_poses"),
    path("poses.jsonl", photo_sets.export_poses, name="export_poses"),
    path("align/", aligning.next_photo, name="align_next"),
    path("photos/<int:pk>/align/", aligning.page, name="align"),
    path("photos/<int:pk>/model.json", aligning.model, name="align_model"),
    path("photos/<int:pk>/pose/", aligning.save, name="save_pose"),
    path("photos/<int:pk>/pose/remove/", aligning.remove, name="remove_pose"),
    path("photos/<int:pk>/pose/refine/", aligning.refine, name="refine_pose"),
    path("photos/<int:pk>/pairs/", aligning.add_pair, name="add_pair"),
    path("photos/<int:pk>/pairs/remove/", aligning.remove_pair, name="remove_pair"),
    path("refinements/<int:pk>/", aligning.refinement, name="refinement"),
    path("<int:pk>/", runs.study_page, name="study"),
    path("<int:pk>/status/", runs.status, name="status"),
    path("<int:pk>/rerun/", runs.rerun, name="rerun"),
    path("<int:pk>/repeat/", runs.repeat, name="repeat"),
    path("<int:pk>/activate/", runs.activate, name="activate"),
    path("<int:pk>/roll-back/", runs.roll_back, name="roll_back"),
    path("<int:pk>/delete/", runs.delete, name="delete"),
    path("<int:pk>/answers/", results.answers, name="answers"),
    path("<int:pk>/models/<int:column>/", results.model, name="model"),
    path("<int:pk>/export/<str:name>", results.export, name="export"),
    path("<int:pk>/photos/", photos.photos, name="photos"),
    path("<int:pk>/compare/", photos.compare, name="compare"),
    path("<int:pk>/<slug:method>/<int:row>-<int:column>.svg", photos.overlay, name="overlay"),
    path("<int:pk>/keypoints/<int:index>.jpg", keypoints.picture, name="keypoints"),
]
