"""Run the keypoint study, and print its tables as Markdown.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.keypoints run MODELS TURNTABLES PHOTOS OUT.json
        [--pairs PAIR...] [--keep-rims] [--dense-points N]
    python -m benchmarks.keypoints show OUT.json... [--models NAME...]

MODELS holds a build NAME.npz for each folder NAME of TURNTABLES and of PHOTOS. Photos are taken
whole, so they should be cut to the car.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from carsite.vision.images import decode_image
from recognition.evaluation.keypoints.pairs import DENSE_POINTS, PAIRS, Settings
from recognition.evaluation.keypoints.scores import Json, score_study
from recognition.evaluation.keypoints.study import Query, Turn, run_study
from reconstruction.geometry.archive import load_model

FIGURES = ("p_at_1", "p_at_3", "vote")


def run(arguments: argparse.Namespace) -> None:
    folders = sorted(path for path in arguments.turntables.iterdir() if path.is_dir())
    turns = [_turn(folder, arguments.builds / f"{folder.name}.npz") for folder in folders]
    queries = [
        Query(f"{path.parent.name}/{path.name}", path.parent.name, partial(decode_image, path))
        for path in sorted(arguments.photos.glob("*/*"))
    ]
    settings = Settings(tuple(arguments.pairs), not arguments.keep_rims, arguments.dense_points)
    study = run_study(turns, queries, settings)
    arguments.out.write_text(json.dumps(study))
    _print_tables(study)


def show(arguments: argparse.Namespace) -> None:
    for path in arguments.studies:
        _print_tables(score_study(json.loads(path.read_text()), arguments.models))


def _turn(folder: Path, build: Path) -> Turn:
    return Turn(
        folder.name,
        lambda: load_model(build.read_bytes()),
        lambda name: decode_image(folder / name),
    )


def _print_tables(study: Json) -> None:
    print(f"\n{len(study['photos'])} photos, {len(study['frames'])} frames\n")
    rows = [
        [name, *(f"{pair[figure]:.2f}" for figure in FIGURES)]
        + [f"{count:.0f}" for count in (*pair["keypoints"].values(), sum(pair["seconds"].values()))]
        for name, pair in study["pairs"].items()
    ]
    _print_table(["Pair", "P@1", "P@3", "Vote", "Points a frame", "a photo", "Seconds"], rows)
    rows = [
        [name, *(f"{of['p_at_1']:.2f}, {of['p_at_3']:.2f}" for of in pair["per_model"].values())]
        for name, pair in study["pairs"].items()
    ]
    _print_table(["P@1, P@3", *next(iter(study["pairs"].values()))["per_model"]], rows)


def _print_table(heading: list[str], rows: list[list[str]]) -> None:
    for row in [heading, ["---"] * len(heading), *rows]:
        print("|", " | ".join(row), "|")
    print()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    running, showing = commands.add_parser("run"), commands.add_parser("show")
    for name in ("builds", "turntables", "photos", "out"):
        running.add_argument(name, type=Path)
    running.add_argument("--pairs", nargs="+", choices=PAIRS, default=PAIRS)
    running.add_argument("--keep-rims", action="store_true")
    running.add_argument("--dense-points", type=int, default=DENSE_POINTS)
    showing.add_argument("studies", nargs="+", type=Path)
    showing.add_argument("--models", nargs="+")
    parsed = parser.parse_args()
    {"run": run, "show": show}[parsed.command](parsed)
