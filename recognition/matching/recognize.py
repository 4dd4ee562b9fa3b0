"""From a photo to answers: detection, shortlist, pose, alignment, verdict."""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

from carsite.vision.box import Box
from carsite.vision.camera import Camera
from carsite.vision.description import describe
from carsite.vision.detection import find_cars
from carsite.vision.images import Picture
from recognition.matching import starts
from recognition.matching.answers import OTHER, UNUSABLE_VIEW, Answer, Candidate, Method
from recognition.matching.catalogue import Catalogue, Entry
from recognition.matching.overlay import alignment_of
from recognition.matching.scene import Scene
from recognition.matching.trials import Trial, align_all, trials_of
from recognition.matching.verifier import Verifier, default_verifier
from recognition.matching.viewpoint import could_be_a_car, shows_a_part

LISTED = 10
FIRST_ALIGNED, MOST_ALIGNED = 2, 4
CERTAIN = 0.99  # once one of the first is so likely, aligning the rest would change nothing
MIN_HOPE = 0.002  # by appearance; below it, no fit would make a candidate the answer
SURE, CLEAR_LEAD = 0.9, 0.5  # a verdict less sure, or a lead less clear, is a close call
TELLING = 0.8


def recognize(
    picture: Picture,
    catalogue: Catalogue,
    method: Method = "fused",
    *,
    box: Box | None = None,
    claim: str | None = None,
    pose: Camera | None = None,
    verifier: Verifier | None = None,
) -> list[Answer]:
    """One answer for each car, largest first; none if there is no car.

    `box` replaces the detector. `claim` names a model that must be aligned and listed. `pose` is
    a start set by hand for the car in `box` (or the largest), in a car frame of length 1.
    """
    if box and (box := box.intersection(picture.box)).area < 1:
        raise ValueError("The box lies outside the picture.")
    scenes = [Scene(picture, box, describe(picture, box))] if box else find_scenes(picture)
    verifier = verifier or default_verifier()
    answers = []
    for rank, scene in enumerate(scenes):
        answer = identify(scene, catalogue, method, verifier, claim, None if rank else pose)
        # The detector takes some things for cars. A name, or a person's box, outranks doubt.
        if answer.label != OTHER or box or could_be_a_car(scene.description.vector):
            answers.append(answer)
    if not answers and shows_a_part(describe(picture, picture.box).vector):
        return [Answer(picture.box, None, UNUSABLE_VIEW, (), close_call=False)]
    return answers


def find_scenes(picture: Picture) -> list[Scene]:
    return [Scene(picture, box, describe(picture, box)) for box in find_cars(picture)]


def identify(
    scene: Scene,
    catalogue: Catalogue,
    method: Method,
    verifier: Verifier,
    claim: str | None = None,
    pose: Camera | None = None,
    tried: Mapping[Entry, Trial] | None = None,
) -> Answer:
    """Name one car. `tried` has the alignments that the caller has made already."""
    if not scene.has_edges:
        return Answer(scene.box, None, UNUSABLE_VIEW, (), close_call=False)
    trials = shortlist(
        scene, catalogue, verifier, claim, len(catalogue.entries) if method == "curves" else LISTED
    )
    initialisers = {"hand": starts.by_hand(pose)} | starts.QUICK if pose else starts.QUICK

    def align(some: Sequence[Trial]) -> list[Trial]:
        known = tried or {}
        fresh = align_all(scene, catalogue, [t for t in some if t.entry not in known], initialisers)
        return [known[trial.entry] for trial in some if trial.entry in known] + fresh

    aligned = _aligned_until_certain(trials, align, method, verifier, claim)
    done = {trial.entry for trial in aligned}
    ranked = _ranked(aligned, [t for t in trials if t.entry not in done], method, verifier)
    listed = [
        pair for rank, pair in enumerate(ranked) if rank < LISTED or pair[1].entry.model == claim
    ]
    candidates = tuple(_candidate(*pair, scene, catalogue) for pair in listed)
    accepted = [c.model for c in candidates if c.probability >= verifier.threshold(method, c.model)]
    if not accepted and shows_a_part(scene.description.vector):
        return Answer(scene.box, None, UNUSABLE_VIEW, candidates, close_call=False)
    label = accepted[0] if accepted else OTHER
    vector = scene.description.vector
    return Answer(scene.box, label, None, candidates, _is_close(candidates), vector, scene.edge_map)


def shortlist(
    scene: Scene, catalogue: Catalogue, verifier: Verifier, claim: str | None, count: int
) -> list[Trial]:
    """The likeliest build of each of the likeliest models, and of the claimed one."""
    looks = catalogue.appearance(scene.description.vector)
    ranking = catalogue.likeliest(verifier.regressions["appearance"].logit(looks))
    best = list(islice(ranking, count))
    if claim:
        best += [index for index in ranking if catalogue.entries[index].model == claim]
    return trials_of(catalogue, looks, best)


def _aligned_until_certain(
    trials: list[Trial],
    align: Callable[[Sequence[Trial]], list[Trial]],
    method: Method,
    verifier: Verifier,
    claim: str | None,
) -> list[Trial]:
    chosen = _worth_aligning(trials, method, verifier, claim)
    first, rest = align(chosen[:FIRST_ALIGNED]), chosen[FIRST_ALIGNED:]
    if method == "fused" and _ranked(first, [], method, verifier)[0][0] > CERTAIN:
        rest = [trial for trial in rest if trial.entry.model == claim]
    return first + align(rest)


def _worth_aligning(
    trials: list[Trial], method: Method, verifier: Verifier, claim: str | None
) -> list[Trial]:
    if method != "fused":
        return trials if method == "curves" else []

    def hopeful(trial: Trial) -> bool:
        return verifier.probability("appearance", trial.entry.model, trial.scores) > MIN_HOPE

    return [
        trial
        for rank, trial in enumerate(trials)
        if rank == 0 or trial.entry.model == claim or (rank < MOST_ALIGNED and hopeful(trial))
    ]


def _ranked(
    aligned: Sequence[Trial], unaligned: Sequence[Trial], method: Method, verifier: Verifier
) -> list[tuple[float, Trial]]:
    """Probabilities, best first. Unaligned trials rank below aligned ones."""

    def judged(trials: Sequence[Trial], by: Method) -> list[tuple[float, Trial]]:
        pairs = [
            (verifier.probability(by, trial.entry.model, trial.scores), trial) for trial in trials
        ]
        return sorted(pairs, key=lambda pair: -pair[0])

    first = judged(aligned, method)
    ceiling = first[-1][0] if first else 1.0
    return first + [(ceiling * hope, trial) for hope, trial in judged(unaligned, "appearance")]


def _candidate(probability: float, trial: Trial, scene: Scene, catalogue: Catalogue) -> Candidate:
    entry, fit, alignment = trial.entry, trial.fit, None
    if fit:
        has_rivals = bool(catalogue.look_alikes(entry))
        telling = (catalogue.telling(entry, fit.view) > TELLING) & has_rivals
        alignment = alignment_of(fit, scene, catalogue.templates(entry).length, telling)
    return Candidate(entry.model, entry.build, probability, trial.scores, alignment)


def _is_close(candidates: Sequence[Candidate]) -> bool:
    best, second = ([candidate.probability for candidate in candidates] + [0.0])[:2]
    return best > 1 - SURE and (best < SURE or best - second < CLEAR_LEAD)
