"""Measure builds against the truth.

python -m benchmarks.building samples
python -m benchmarks.building studio MASKS TURNTABLE...     after `build_models TURNTABLE...`
python -m benchmarks.building spins SPIN...                 after `build_models SPIN...`
"""

import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.built import built_catalogue
from benchmarks.sample_truth import errors_of
from carsite.vision.arrays import Mask
from carsite.vision.images import decode_image
from carsite.vision.progress import silent
from reconstruction.geometry.build import build_curve_model
from reconstruction.geometry.calibration import calibrate
from reconstruction.geometry.model import CurveModel
from reconstruction.geometry.shots import prepare_shots
from reconstruction.geometry.silhouettes import Silhouette, iou
from reconstruction.geometry.sources import frames_of, read_sequence
from reconstruction.geometry.stages import Stages
from reconstruction.samples.showroom import SAMPLE_CARS, render_turntable


def samples() -> None:
    for seed, car in enumerate(SAMPLE_CARS):
        truth = render_turntable(
            car,
            jitter_deg=4,
            reflections=True,
            seed=seed,
            start_deg=70 * seed,
            direction=(-1) ** seed,
        )
        print(car.name, errors_of(build_curve_model(truth.frames), truth))


def studio(masks: Path, *turntables: Path) -> None:
    """Silhouettes against the true masks, and the focal length against what those give."""
    rows = []
    for folder in turntables:
        model, mask_of = _built(folder), partial(_mask, masks / folder.name)
        overlaps = [
            iou(Silhouette(view.box, view.silhouette, "", view.size).whole(), mask_of(view.name))
            for view in model.views
        ]
        frames = [
            replace(f, mask=partial(mask_of, f.name)) for f in frames_of(read_sequence(folder))
        ]
        true_focal_px = calibrate(prepare_shots(frames, Stages(silent, None), [])).table.focal_px
        focal_error = abs(model.views[0].camera.focal_px / true_focal_px - 1)
        rows.append((np.mean(overlaps), min(overlaps), model.quality.tangency_px, focal_error))
        print(folder.name, "IoU {:.4f} least {:.3f} tangency {:.2f} focal {:.1%}".format(*rows[-1]))
    mean, least, tangency_px, focal_errors = np.transpose(rows)
    print(f"IoU {mean.mean():.4f}, least {least.min():.3f}; tangency to {tangency_px.max():.2f} px")
    print(f"focal length within 2% on {np.sum(focal_errors < 0.02)} of {len(rows)}")


def spins(*folders: Path) -> None:
    """Fitted angles against even steps."""
    for folder in folders:
        model, names = _built(folder), [file.name for file in read_sequence(folder)]
        steps = len(names) - sum(warning.count("(repeats") for warning in model.quality.warnings)
        slips = [view.angle_deg - 360 * names.index(view.name) / steps for view in model.views]
        rms = np.sqrt(np.mean(np.square(slips)))
        print(f"{folder.name}: {rms:.2f}° RMS, tangency {model.quality.tangency_px:.2f} px")


def _built(folder: Path) -> CurveModel:
    return next(entry for entry in built_catalogue().entries if entry.model == folder.name).load()


def _mask(folder: Path, frame: str) -> Mask:
    return decode_image(folder / f"{Path(frame).stem}.png").pixels[..., 0] > 127


if __name__ == "__main__":
    {"samples": samples, "studio": studio, "spins": spins}[sys.argv[1]](*map(Path, sys.argv[2:]))
