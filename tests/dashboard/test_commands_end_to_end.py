"""The commands as a person runs them: real processes, an empty data folder and no server."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

from carsite.vision.camera import Camera
from reconstruction.samples.showroom import SAMPLE_CARS, render_photo, render_turntable
from tests.live import LiveSite
from tests.reconstruction.toys import encoded

CAR = SAMPLE_CARS[1]


def only_line(result):
    assert result.returncode == 0, result.stderr
    (line,) = result.stdout.splitlines()
    return json.loads(line)


def test_a_model_built_on_one_site_names_a_photo_on_another(tmp_path):
    turn, photo = render_turntable(CAR, frames=12), render_photo(CAR, 2)
    frames, masks = tmp_path / CAR.name, tmp_path / "masks" / CAR.name
    frames.mkdir(), masks.mkdir(parents=True)
    for frame, silhouette in zip(turn.frames, turn.silhouettes, strict=True):
        (frames / frame.name).write_bytes(encoded(frame.load().pixels))
        (masks / frame.name).write_bytes(encoded(silhouette))
    (tmp_path / "car.png").write_bytes(encoded(photo.picture.pixels))
    here, there = LiveSite(tmp_path / "here"), LiveSite(tmp_path / "there")

    built = only_line(here.manage("build_models", frames, "--masks", masks.parent, "--json"))
    here.manage("export_model", CAR.name, tmp_path / "bundle.zip")
    imported = only_line(there.manage("build_models", tmp_path / "bundle.zip", "--json"))
    answer = only_line(there.manage("recognize", tmp_path / "car.png", "--json"))

    assert built["focal_px"] == pytest.approx(turn.cameras[0].focal_px, rel=0.05)
    assert_allclose(built["angles_deg"], turn.angles_deg, atol=2)
    assert imported | {"seconds": 0} == built | {"seconds": 0}
    assert answer["label"] == CAR.name
    nose_and_tail = np.array([[0.5, 0, 0.12], [-0.5, 0, 0.12]])
    found = Camera.from_json(answer["candidates"][0]["camera"])
    assert_allclose(found.project(nose_and_tail), photo.camera.project(nose_and_tail), atol=25)
