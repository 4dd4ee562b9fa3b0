"""Pictures of a keypoint study, drawn when they are asked for."""

from carsite.vision.box import Box
from carsite.vision.images import Picture
from recognition.evaluation.keypoints.drawing import draw_matches, draw_points
from recognition.evaluation.keypoints.pairs import check_pairs, detector_of
from recognition.evaluation.keypoints.specimens import Specimen, frame_specimen, photo_specimen
from recognition.models import Photo
from recognition.studies import inputs
from recognition.studies.measurements import load_frame
from recognition.studies.models import Study
from recognition.studies.stored import summary_of
from reconstruction.builds import load_build
from reconstruction.pictures import PREVIEW_SIDE_PX, to_jpeg


def picture_of(study: Study, pair: str, frame: int, photo: int | None) -> bytes:
    """The detector's points on a frame, or a photo's matches with it. Both index the results."""
    check_pairs([pair])
    found, specimen = summary_of(study), _frame(study, frame)
    if photo is None:
        pixels = draw_points(specimen, detector_of(pair), found["dense_points"])
    else:
        about = found["photos"][photo]
        picture = Photo.with_deleted.get(pk=about["id"]).load()
        car = photo_specimen(picture, Box(*about["box"]) if about["box"] else None)
        pixels = draw_matches(car, specimen, pair, found["dense_points"])
    drawn = Picture.of(pixels)
    return to_jpeg(drawn, drawn.box, PREVIEW_SIDE_PX["large"])


def _frame(study: Study, index: int) -> Specimen:
    about = summary_of(study)["frames"][index]
    pinned = inputs.builds_of(study)[about["turn"]]
    picture, model = load_frame(pinned.build, about["name"]), load_build(pinned.archive)
    view = next(view for view in model.views if view.name == about["name"])
    return frame_specimen(picture, view, model.rims if about["rims_masked"] else None)
