"""The pose initialisers, behind one interface. Each gives poses in the scene's crop."""

from collections.abc import Callable

from carsite.vision.camera import Camera
from recognition.matching.layout_pose import poses_from_layout
from recognition.matching.patch_pose import pose_from_patches
from recognition.matching.pose import Pose
from recognition.matching.scene import Scene
from recognition.matching.template import Templates
from recognition.matching.wheel_pose import poses_from_rims

Initialiser = Callable[[Scene, Templates], list[Pose]]

ZOOMS = (1.0, 1.045, 0.97)  # patches place a car well, but misjudge its size by a few percent


def patches(scene: Scene, templates: Templates) -> list[Pose]:
    poses = [pose_from_patches(scene, templates, centre) for centre in scene.principal_points]
    return [pose.zoomed(zoom) for pose in poses for zoom in ZOOMS]


def wheels(scene: Scene, templates: Templates) -> list[Pose]:
    if scene.wheels is None:
        return []
    return list(map(Pose.of, poses_from_rims(scene.wheels, templates.rims, *scene.lens)))


def wheels_without_model(scene: Scene, templates: Templates) -> list[Pose]:
    return list(map(Pose.of, scene.typical_cameras))


def layout(scene: Scene, templates: Templates) -> list[Pose]:
    return poses_from_layout(scene, templates, scene.principal_points[-1])


def by_hand(camera: Camera) -> Initialiser:
    """Start from a camera that maps the frame of a car of length 1 to the photo's pixels."""
    return lambda scene, templates: [Pose.of(camera.warped(scene.crop.from_upload))]


QUICK: dict[str, Initialiser] = {"patches": patches}
COSTLY: dict[str, Initialiser] = {
    "wheels": wheels,
    "wheels, model-free": wheels_without_model,
    "layout": layout,
}
