import json
from io import BytesIO
from zipfile import ZipFile

import PIL.Image
import pytest

from carsite.vision.progress import silent
from reconstruction import files, services
from reconstruction.geometry.model import RealSize
from reconstruction.geometry.sources import SourceFile
from reconstruction.models import Build, CarModel
from tests.reconstruction.commands import run
from tests.reconstruction.toys import located, mask_png, sources


def everything():
    model = CarModel.objects.get()
    sequences = [
        (
            sequence.flip_front,
            sequence.build.number,
            [files.read(build.archive) for build in sequence.builds.all()],
            [view.frame.name for view in sequence.build.views.all()],
            [
                (
                    frame.name,
                    files.read(frame.file),
                    frame.excluded,
                    frame.mask and frame.mask.digest,
                )
                for frame in sequence.frames.all()
            ],
        )
        for sequence in model.sequences.all()
    ]
    return model.name, model.body_style, model.length_m, sequences


def empty_the_site():
    services.delete_model(CarModel.objects.get())
    services.purge_deleted()


@pytest.fixture
def bundle(built, tmp_path, run_jobs):
    first, _ = built(seed=0), built(seed=1)
    CarModel.objects.update(body_style="sedan", length_m=5.1)
    frames = list(first.frames.all())
    services.add_mask(frames[1], mask_png(), corrected=True)
    services.set_excluded(frames[2], True)
    services.set_flip_front(first, True)
    run_jobs()
    assert run("export_model", "kia k9", tmp_path / "moved.zip").failure is None
    return tmp_path / "moved.zip"


def rewrite(bundle, change):
    with ZipFile(bundle) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members.pop("carsite.json"))
    change(manifest, members)
    with ZipFile(bundle, "w") as new:
        for name, data in (members | {"carsite.json": json.dumps(manifest)}).items():
            new.writestr(name, data)


def test_a_bundle_carries_the_whole_model_and_needs_no_build(bundle, pipeline):
    before = everything()
    empty_the_site()
    pipeline.error = AssertionError("nothing should be built")

    result = run("build_models", bundle, "--json")

    assert [(line["model"], line["ok"]) for line in result.lines] == [("Kia K9", True)] * 2
    assert everything() == before


def test_importing_a_bundle_again_adds_nothing(bundle):
    before = everything()
    assert run("build_models", bundle).failure is None
    assert everything() == before


def test_a_build_that_was_freed_does_not_return_with_a_bundle(built, tmp_path):
    for length_m in (4, 5, 6):
        services.set_real_size(services.model_named("Kia K9"), RealSize(length_m))
        built()
        if length_m == 5:
            run("export_model", "Kia K9", tmp_path / "old.zip")
    assert run("build_models", tmp_path / "old.zip").failure is None
    assert Build.objects.serving().get().length_m == 6


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda manifest, _: manifest.update(version=2), "Upgrade Carsite"),
        (lambda manifest, _: manifest.update(sequences=7), "damaged"),
        (lambda manifest, _: manifest["model"].update(name="other"), "damaged"),
        (lambda manifest, _: manifest["sequences"][1].update(excluded=[99]), "damaged"),
        (lambda _, members: members.pop("sequence-2/frames/3"), "damaged"),
        (lambda _, members: members.update({"sequence-2/builds/1.npz": b"PK"}), "damaged"),
    ],
)
def test_a_newer_or_damaged_bundle_is_refused_whole(bundle, change, reason):
    empty_the_site()
    rewrite(bundle, change)
    assert reason in run("build_models", bundle, "--json").lines[0]["error"]
    assert not CarModel.objects.exists()


def test_a_bundle_does_not_say_where_its_frames_were_taken(pipeline, tmp_path):
    frames = [SourceFile("0.jpg", located(0)), *sources()]
    services.build_now(services.add_sequence(services.model_named("Kia K9"), "", frames), silent)
    run("export_model", "Kia K9", tmp_path / "out.zip")
    exported = ZipFile(tmp_path / "out.zip").read("sequence-1/frames/0")
    assert PIL.Image.open(BytesIO(frames[0].data)).getexif()
    assert not PIL.Image.open(BytesIO(exported)).getexif()


@pytest.mark.parametrize(("name", "mark"), [("a.glb", b"glTF"), ("a.PLY", b"ply\n")])
def test_the_suffix_chooses_the_format(built, tmp_path, name, mark):
    built()
    run("export_model", "Kia K9", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(mark)


def test_colmap_cameras_come_as_text_files_in_a_zip(built, tmp_path):
    built()
    run("export_model", "Kia K9", tmp_path / "a.colmap.zip")
    assert b"8.png" in ZipFile(tmp_path / "a.colmap.zip").read("images.txt")


@pytest.mark.parametrize(
    ("name", "out", "reason"),
    [("Kia K8", "a.glb", "No model"), ("Kia K9", "a.obj", ".glb"), ("Kia K9", "x/a.glb", "write")],
)
def test_a_bad_export_says_why_and_writes_nothing(built, tmp_path, name, out, reason):
    built()
    assert reason in run("export_model", name, tmp_path / out).failure
    assert list(tmp_path.iterdir()) == []
