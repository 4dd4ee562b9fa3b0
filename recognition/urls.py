from django.urls import path

from recognition.views import curation, listings, photos

app_name = "recognition"
urlpatterns = [
    path("photos/", photos.photo_list, name="photos"),
    path("photos/add/", photos.add, name="add"),
    path("photos/rerun-stale/", photos.rerun_stale, name="rerun_stale"),
    path("photos/import/", curation.import_page, name="import"),
    path("photos/bulk/", curation.bulk, name="bulk"),
    path("photos/review/", curation.review, name="review"),
    path("photos/<int:pk>/", photos.photo_page, name="photo"),
    path("photos/<int:pk>/status/", photos.status, name="status"),
    path("photos/<int:pk>/<slug:size>.jpg", photos.preview, name="preview"),
    path("photos/<int:pk>/rerun/", photos.rerun, name="rerun"),
    path("photos/<int:pk>/label/", photos.label, name="label"),
    path("photos/<int:pk>/decide/", curation.decide, name="decide"),
    path("photos/<int:pk>/claim/", photos.claim, name="claim"),
    path("photos/<int:pk>/box/", photos.draw_box, name="draw_box"),
    path("photos/<int:pk>/box/undo/", photos.erase_box, name="erase_box"),
    path("photos/<int:pk>/delete/", photos.delete, name="delete"),
    path("listings/", listings.listing_list, name="listings"),
    path("listings.csv", listings.export, name="listings_csv"),
    path("listings/<int:pk>/", listings.listing_page, name="listing"),
    path("listings/<int:pk>/claim/", listings.claim, name="listing_claim"),
    path("listings/<int:pk>/remove/<int:photo>/", listings.remove_photo, name="listing_remove"),
    path("listings/<int:pk>/ungroup/", listings.ungroup, name="listing_ungroup"),
]
