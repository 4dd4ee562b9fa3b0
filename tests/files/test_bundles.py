"""Whatever is done to a bundle, it is imported whole or refused whole."""

import io
import json
import struct
import zipfile
from contextlib import contextmanager
from dataclasses import is_dataclass, replace

import numpy as np
import pytest
from django.db import transaction
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from carsite.vision.progress import silent
from reconstruction import bundles, files, services
from reconstruction.corrections.models import Erasure
from reconstruction.corrections.services import add_erasure
from reconstruction.geometry.archive import FORMAT_VERSION, ArchiveError, dump_model, load_model
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.packing import pack
from reconstruction.geometry.soundness import check_sound
from reconstruction.geometry.sources import SourceFile
from reconstruction.intake import take_in
from reconstruction.models import Build, CarModel, Frame
from tests.reconstruction.toys import located, mask_png, toy_model

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],  # `importing` undoes each example
)
LASSO = [[1.0, 1.0], [9.0, 1.0], [9.0, 9.0]]
BUILD = "sequence-1/builds/1.npz"
NEXT_FORMAT = str(FORMAT_VERSION + 1)
ODD_VALUES = [
    None,
    True,
    -1,
    10**30,
    1.5,
    float("inf"),
    float("nan"),
    "",
    "a\0",
    "\ud800",
    "x" * 300,
    [],
    {},
    [0],
]


@pytest.fixture
def members(built):
    """Those of a model's bundle. The model has left the site."""
    sequence = built()
    services.add_mask(sequence.frames.all()[1], mask_png(), corrected=True)
    add_erasure(sequence.frames.all()[2], LASSO)
    bundles.write_bundle(sequence.car_model, out := io.BytesIO())
    services.delete_model(sequence.car_model)
    services.purge_deleted()
    return unzipped(out.getvalue())


@pytest.fixture
def importing(tmp_path):
    """Gives the reason for a refusal, or None. What was imported is gone after the block."""

    @contextmanager
    def attempt(data):
        (tmp_path / "car.zip").write_bytes(data)
        with transaction.atomic():
            try:
                take_in(tmp_path / "car.zip", "car")
                reason = None
            except SequenceError as error:
                reason = str(error)
                assert not CarModel.with_deleted.exists()
            yield reason
            transaction.set_rollback(True)

    return attempt


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members, method=zipfile.ZIP_STORED):
    with zipfile.ZipFile(out := io.BytesIO(), "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def places_in(tree):
    """Each value of a JSON tree, as its container and its key. The first two of a list will do."""
    for key in tree if isinstance(tree, dict) else range(min(len(tree), 2)):
        yield tree, key
        if isinstance(tree[key], dict | list):
            yield from places_in(tree[key])


def arrays_in(owner):
    """Each array of a model, as its dataclass and its field's name."""
    for name, value in vars(owner).items():
        if isinstance(value, np.ndarray):
            yield owner, name
        for part in filter(is_dataclass, value if isinstance(value, tuple) else [value]):
            yield from arrays_in(part)


def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def test_a_bundle_that_was_unpacked_and_zipped_again_on_a_mac_is_whole(members, importing):
    wrapped = {f"Kia K9/{name}": data for name, data in members.items()}
    junk = {"__MACOSX/Kia K9/._carsite.json": b"x", "Kia K9/.DS_Store": b"x"}
    with importing(zipped(wrapped | junk, zipfile.ZIP_DEFLATED)) as refusal:
        assert refusal is None
        assert files.read(Build.objects.serving().get().archive) == members[BUILD]
        assert list(Erasure.objects.values_list("frame__name", "region")) == [("3.png", LASSO)]


@seeded
@given(st.floats(0, 1), st.integers(1, 255))
def test_a_changed_byte_never_gives_a_false_frame_or_build(members, importing, share, flip):
    data = bytearray(zipped(members))
    data[int((1 - share**3) * (len(data) - 1))] ^= flip  # mostly in the index, at the end
    with importing(data):
        stored = [frame.file for frame in Frame.objects.all()]
        stored += [build.archive for build in Build.objects.all()]
        assert set(map(files.read, stored)) <= set(members.values())


@settings(seeded, max_examples=20)
@given(st.floats(0, 0.999))
def test_a_bundle_that_is_cut_short_is_refused(members, importing, share):
    data = zipped(members)
    with importing(data[: int(share * len(data))]) as refusal:
        assert refusal


@settings(seeded, max_examples=120)
@given(st.data(), st.sampled_from(ODD_VALUES))
def test_any_value_in_the_manifest_is_taken_or_refused(members, importing, data, value):
    manifest = json.loads(members[bundles.MANIFEST])
    container, key = data.draw(st.sampled_from(list(places_in(manifest))))
    container[key] = value
    with importing(zipped(members | {bundles.MANIFEST: json.dumps(manifest)})) as refusal:
        assert refusal or Frame.objects.count() == 8


@settings(seeded, max_examples=80)
@given(st.data(), st.sampled_from(ODD_VALUES))
def test_any_value_in_a_build_is_taken_or_refused(members, importing, data, value):
    parts = unzipped(members[BUILD])
    tree = json.loads(np.load(io.BytesIO(parts["tree.npy"])).tobytes())
    container, key = data.draw(st.sampled_from(list(places_in(tree))))
    container[key] = value
    build = zipped(parts | {"tree.npy": npy(np.frombuffer(json.dumps(tree).encode(), np.uint8))})
    with importing(zipped(members | {BUILD: build})) as refusal:
        assert refusal or Frame.objects.count() == 8


@seeded
@given(st.data(), st.sampled_from([np.ravel, np.atleast_3d, lambda array: array + np.nan]))
def test_a_misshapen_array_is_refused(data, spoil):
    model = toy_model(["1.png"])
    owner, name = data.draw(st.sampled_from(list(arrays_in(model))))
    array = getattr(owner, name)
    assume(npy(spoil(array)) != npy(array))
    assume(array is not model.views[0].patches.points)  # a patch may miss the car
    object.__setattr__(owner, name, spoil(array))
    with pytest.raises(ArchiveError, match="damaged"):
        check_sound(load_model(dump_model(model)))


@seeded
@given(st.lists(st.text(max_size=9), min_size=1, max_size=4), st.integers(2, 90), st.floats(1, 20))
def test_a_build_comes_back_from_its_archive_unchanged(names, points, length):
    model = replace(toy_model(names, points), length=length)
    copy = load_model(dump_model(model))
    check_sound(copy)
    assert unzipped(pack(copy)) == unzipped(pack(model))


def test_a_bundle_of_cleaned_frames_adds_nothing_to_the_site_that_made_it(pipeline, tmp_path):
    frames = [SourceFile(f"{seed}.jpg", located(seed)) for seed in range(8)]
    sequence = services.add_sequence(services.model_named("Kia K9"), "turn", frames)
    services.build_now(sequence, silent)
    with (tmp_path / "car.zip").open("wb") as out:
        bundles.write_bundle(sequence.car_model, out)
    assert take_in(tmp_path / "car.zip", "car").sequences == [sequence]
    assert (Frame.objects.count(), Build.objects.count()) == (8, 1)


def test_a_build_by_other_networks_is_made_again_from_its_frames(members, tmp_path):
    outdated = replace(load_model(members[BUILD]), networks={"another/network": "0123abcd"})
    (tmp_path / "car.zip").write_bytes(zipped(members | {BUILD: dump_model(outdated)}))
    assert len(take_in(tmp_path / "car.zip", "car").to_build) == 1
    assert not Build.objects.exists()


def test_a_pickle_in_a_build_is_refused_unread(members, importing, tmp_path):
    class Tripwire:
        def __reduce__(self):
            return (tmp_path / "unpickled").touch, ()

    build = zipped(unzipped(members[BUILD]) | {"tree.npy": npy(np.array([Tripwire()]))})
    with importing(zipped(members | {BUILD: build})) as refusal:
        assert "damaged" in refusal
    assert not (tmp_path / "unpickled").exists()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (
            lambda m: m | {BUILD: zipped(unzipped(m[BUILD]) | {"format": NEXT_FORMAT})},
            "Upgrade Carsite",
        ),
        (lambda m: m | {BUILD: zipped(unzipped(m[BUILD]), zipfile.ZIP_BZIP2)}, "compression"),
        (lambda m: m | {"sequence-1/frames/1": b"text"}, "2.png: Not a picture"),
        (lambda m: m | {f"copy/{name}": data for name, data in m.items()}, "2 bundles"),
        (lambda m: m | {"../carsite.txt": b"x"}, "leads out of its folder"),
    ],
)
def test_a_refusal_gives_its_cause(members, importing, change, reason):
    with importing(zipped(change(members))) as refusal:
        assert reason in refusal


def test_a_bundle_past_the_limit_is_refused_by_its_index(members, importing):
    data = bytearray(zipped(members))
    size_at = data.rindex(b"PK\1\2") + 24
    data[size_at : size_at + 4] = struct.pack("<L", 4_100 * 10**6)
    with importing(data) as refusal:
        assert "the limit is 4 GB" in refusal
