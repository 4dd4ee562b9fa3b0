"""The published method, as a preset of recognition's own alignment."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from recognition.matching import starts
from recognition.matching.catalogue import Catalogue, Entry
from recognition.matching.chamfer import Settings
from recognition.matching.edge_scores import paper_distances
from recognition.matching.fitting import Fit, fit_model
from recognition.matching.pose import Pose
from recognition.matching.scene import Scene
from recognition.matching.starts import Initialiser
from recognition.matching.template import Templates
from reconstruction.geometry import chains
from reconstruction.geometry.model import CurveModel, Curves

SETTINGS = Settings(oriented=False, perpendicular=True, huber=True)
INITIALISERS = {"wheels": starts.wheels, "layout": starts.layout}
MIN_SUPPORT = 2  # neighbouring views with an edge within τd
MIN_POINTS = 3


def paper_catalogue(catalogue: Catalogue) -> Catalogue:
    """The same builds with only the curve points that two other views confirm (section 3.3)."""
    return Catalogue([replace(each, load=partial(_load, each)) for each in catalogue.entries])


def paper_fit(
    scene: Scene, templates: Templates, initialisers: Mapping[str, Initialiser]
) -> Fit | None:
    """Align from every start, and keep the fit with the lowest distance (section 7.1)."""

    def aligned(start: str, pose: Pose) -> Fit | None:
        return fit_model(scene, templates, {start: lambda *_: [pose]}, SETTINGS)

    fits = [
        aligned(start, pose)
        for start, initialiser in initialisers.items()
        for pose in initialiser(scene, templates)
    ]
    return min(filter(None, fits), key=lambda fit: distances(scene, fit)[0], default=None)


def distances(scene: Scene, fit: Fit) -> tuple[float, float]:
    """Dc and Dθ."""
    return paper_distances(fit.pose, *fit.view.sparse, scene.field)


def _load(entry: Entry) -> CurveModel:
    model = entry.load()
    views = (replace(view, curves=_confirmed(view.curves)) for view in model.views)
    return replace(model, views=tuple(views))


def _confirmed(curves: Curves) -> Curves:
    assert curves.traits is not None
    kept, bounds = chains.stretches(curves.traits[:, 1] >= MIN_SUPPORT, curves.bounds, MIN_POINTS)
    return Curves(curves.points[kept], bounds, curves.traits[kept]) if len(kept) else curves
