import io
import os
import struct
import subprocess
import sys
import zipfile
from contextlib import suppress

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reconstruction.geometry import listing, sources, video
from reconstruction.geometry.frames import SequenceError
from reconstruction.geometry.sources import (
    SourceFile,
    frames_of,
    is_picture_name,
    natural_key,
    read_sequence,
)

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)
stems = st.text("abcXYZ _-é車машина", max_size=8)
numbers = st.lists(st.integers(0, 2000), min_size=1, max_size=12, unique=True)
JUNK = [".DS_Store", "Thumbs.db", "._1.jpg", "__MACOSX/car/._2.jpg", ".cache/3.jpg", "notes.txt"]


def picture(kind="JPEG"):
    stream = io.BytesIO()
    PIL.Image.new("RGB", (12, 8), "red").save(stream, kind)
    return stream.getvalue()


def turn(folder="", count=8):
    return {f"{folder}{n}.jpg": f"frame {n}".encode() for n in range(1, count + 1)}


def as_zip(place, files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(place / "car.zip", "w", method) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return place / "car.zip"


def as_folder(place, files):
    (place / "car").mkdir()
    for name, data in files.items():
        (place / "car" / name).parent.mkdir(parents=True, exist_ok=True)
        (place / "car" / name).write_bytes(data)
    return place / "car"


def as_video(place, count, suffix=".mp4", codec="mp4v", fps=30):
    """A wide video with a white top left corner, whose grey tells each frame's index."""
    path = place / f"car{suffix}"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), fps, (96, 64))
    for index in range(count):
        pixels = np.full((64, 96, 3), 20 + 40 * (index % 5), np.uint8)
        pixels[:16, :16] = 255
        writer.write(pixels)
    writer.release()
    return path


def patched(path, marker, offset, new):
    data = bytearray(path.read_bytes())
    start = data.index(marker) + offset
    data[start : start + len(new)] = new
    path.write_bytes(data)
    return path


def names(path):
    return [file.name for file in read_sequence(path)]


@pytest.fixture(params=[as_folder, as_zip])
def packed(request, tmp_path):
    return lambda files: request.param(tmp_path, files)


@seeded
@given(stems, numbers, st.data())
def test_names_sort_by_number_whatever_their_case_padding_or_suffix(stem, numbers, data):
    def name(number):
        cased = data.draw(st.sampled_from([stem.upper(), stem.lower()]))
        padding, suffix = data.draw(st.integers(1, 5)), data.draw(st.sampled_from(["JPG", "png"]))
        return f"{cased}{number:0{padding}}.{suffix}"

    named = {number: name(number) for number in numbers}
    assert sorted(named.values(), key=natural_key) == [named[n] for n in sorted(numbers)]


@seeded
@given(st.lists(st.text(max_size=6) | st.text("01aA./²", max_size=4), max_size=8), st.data())
def test_the_order_does_not_depend_on_the_order_of_arrival(given_names, data):
    shuffled = data.draw(st.permutations(given_names))
    assert sorted(shuffled, key=natural_key) == sorted(given_names, key=natural_key)


def test_a_plain_name_comes_before_its_numbered_copies():
    assert natural_key("car.jpg") < natural_key("car (2).jpg") < natural_key("car (10).jpg")


def test_picture_names_are_told_from_junk():
    assert all(map(is_picture_name, ["a.JPG", "車/1.heic", "car\\2.tif", "../cars/a b.webp"]))
    assert not any(map(is_picture_name, [*JUNK, "__MACOSX\\1.jpg", "jpg", "turn.mp4"]))


@seeded
@given(stems, numbers, st.sampled_from(["", "car/", "a b/車/", "car\\", "./"]), st.data())
def test_a_zip_gives_its_frames_in_order(tmp_path_factory, stem, numbers, wrapper, data):
    frames = {n: SourceFile(f"{stem}{n}.jpg", data.draw(st.binary(max_size=20))) for n in numbers}
    junk = data.draw(st.lists(st.sampled_from(JUNK)))
    files = {wrapper + file.name: file.data for file in frames.values()} | dict.fromkeys(junk, b"x")
    path = as_zip(tmp_path_factory.mktemp("zip"), files)
    assert read_sequence(path) == [frames[n] for n in sorted(numbers)]
    assert list(path.parent.iterdir()) == [path]


@settings(seeded, max_examples=300)
@given(st.integers(0, 10_000), st.integers(0, 255))
def test_a_damaged_zip_is_refused_or_gives_only_true_frames(tmp_path_factory, position, byte):
    files = turn(count=3)
    path = as_zip(tmp_path_factory.getbasetemp(), files)
    data = bytearray(path.read_bytes())
    data[position % len(data)] = byte
    path.write_bytes(data)
    with suppress(SequenceError):
        assert all(file.data == files[file.name] for file in read_sequence(path))


def test_junk_strays_and_a_cover_picture_are_left_out(packed):
    extras = dict.fromkeys([*JUNK, "cover.jpg"], picture()) | {"notes.txt": b"BMW, in blue"}
    assert names(packed(turn("frames/", 12) | extras)) == list(turn(count=12))


def test_pictures_with_a_wrong_or_missing_suffix_are_frames(packed):
    files = {"1.PNG": picture(), "2.dat": picture("PNG"), "3": picture("WEBP")}
    frames = frames_of(read_sequence(packed(files)))
    assert [(frame.name, frame.load().size) for frame in frames] == [(n, (12, 8)) for n in files]
    assert len({frame.digest for frame in frames}) == 3


def test_a_damaged_frame_is_named_when_it_is_loaded(packed):
    (frame,) = frames_of(read_sequence(packed({"7.jpg": b"not a picture"})))
    with pytest.raises(SequenceError, match=r"7\.jpg: Not a picture"):
        frame.load()


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (turn("red/") | turn("blue/"), r"2 folders \(blue, red\)"),
        (turn() | turn("masks/"), r"2 folders \(masks, the top folder\)"),
        ({}, "no pictures"),
        ({"notes.txt": b"x", ".DS_Store": b"x"}, r"no pictures, only notes\.txt\."),
        ({"turn.MOV": b"x"}, "only turn.MOV. Give each video"),
        (turn(count=361), "361 pictures; the limit is 360"),
    ],
)
def test_anything_but_one_turn_is_refused_with_its_cause(packed, files, message):
    with pytest.raises(SequenceError, match=message):
        read_sequence(packed(files))


def test_the_longest_turn_is_accepted(packed):
    assert len(names(packed(turn(count=360)))) == 360


def test_too_many_files_are_refused(packed, monkeypatch):
    monkeypatch.setattr(listing, "MAX_MEMBERS", 7)
    with pytest.raises(SequenceError, match="more than"):
        read_sequence(packed(turn()))


def test_a_vast_zip_index_is_refused_unparsed(tmp_path):
    size = listing.MAX_ZIP_INDEX_BYTES + 1
    end = struct.pack("<4s4H2LH", b"PK\5\6", 0, 0, 1, 1, size, 0, 0)
    (tmp_path / "car.zip").write_bytes(b"PK".ljust(size) + end)
    with pytest.raises(SequenceError, match="more than 5,000 files"):
        read_sequence(tmp_path / "car.zip")


def test_a_zip_that_would_unpack_past_the_limit_is_refused_by_its_index(tmp_path):
    path = patched(as_zip(tmp_path, turn()), b"PK\1\2", 24, struct.pack("<L", 3 * 10**9))
    with pytest.raises(SequenceError, match=r"take 3\.0 GB; the limit is 2 GB"):
        read_sequence(path)


def test_a_zip_that_understates_a_size_is_refused(tmp_path):
    path = patched(as_zip(tmp_path, {"1.jpg": bytes(10**6)}), b"PK\1\2", 24, struct.pack("<L", 9))
    with pytest.raises(SequenceError, match="damaged"):
        read_sequence(path)


def test_an_oversized_file_is_refused_unread(tmp_path):
    (tmp_path / "car.mp4").touch()
    os.truncate(tmp_path / "car.mp4", sources.MAX_SEQUENCE_BYTES + 1)
    with pytest.raises(SequenceError, match="the limit is 2 GB"):
        read_sequence(tmp_path / "car.mp4")


@pytest.mark.parametrize("name", ["../1.jpg", "a/../../1.jpg", "/1.jpg", "..\\1.jpg", "C:\\1.jpg"])
def test_a_zip_path_that_leaves_its_folder_is_refused(tmp_path, name):
    with pytest.raises(SequenceError, match="leads out of its folder"):
        read_sequence(as_zip(tmp_path, turn() | {name: b"x"}))


def test_a_zip_with_a_password_or_an_unusual_method_says_so(tmp_path):
    with pytest.raises(SequenceError, match="password"):
        read_sequence(patched(as_zip(tmp_path, turn()), b"PK\1\2", 8, b"\1"))
    with pytest.raises(SequenceError, match="unusual compression"):
        read_sequence(as_zip(tmp_path, turn(), zipfile.ZIP_BZIP2))


def test_unmarked_utf8_names_from_macos_are_kept(tmp_path):
    path = as_zip(tmp_path, {"車 1.jpg": b"x"})
    assert names(patched(patched(path, b"PK\1\2", 8, b"\0\0"), b"PK\3\4", 6, b"\0\0")) == [
        "車 1.jpg"
    ]


def test_a_name_that_is_not_utf8_becomes_text(tmp_path):
    assert names(as_folder(tmp_path, {os.fsdecode(b"caf\xe9.jpg"): b"x"})) == ["caf\ufffd.jpg"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (picture(), "one picture"),
        (picture("AVIF"), "one picture"),
        (b"PK\3\4 and no more", "zip is damaged"),
        (b"\0\0\0\x18ftypmp42 and no more", "video is damaged"),
        (b"ffconcat version 1.0\nfile other.mp4\n", "Not a folder, a zip or a video"),
    ],
    ids=range(6),
)
def test_a_file_that_holds_no_turn_says_what_it_is(tmp_path, data, message):
    (tmp_path / "car.mp4").write_bytes(data)
    with pytest.raises(SequenceError, match=message):
        read_sequence(tmp_path / "car.mp4")


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(SequenceError, match="“gone” cannot be read: No such file"):
        read_sequence(tmp_path / "gone")


@pytest.mark.parametrize(
    ("suffix", "codec"), [(".mp4", "mp4v"), (".mov", "mp4v"), (".avi", "MJPG"), (".mkv", "VP80")]
)
def test_a_long_video_gives_evenly_spread_stills_named_by_frame(tmp_path, suffix, codec):
    path = as_video(tmp_path, 250, suffix, codec).rename(tmp_path / "車 %d")
    files = read_sequence(path)
    indices = np.array([int(file.name[6:-4]) - 1 for file in files])
    assert (len(files), indices[0], indices[-1]) == (96, 0, 249)
    assert set(np.diff(indices)) == {2, 3}
    greys = [file.decode().pixels[40, 60, 1] for file in files]
    np.testing.assert_allclose(greys, 20 + 40 * (indices % 5), atol=12)


def test_a_short_video_gives_every_frame(tmp_path):
    assert names(as_video(tmp_path, 10)) == [f"frame-{n:05}.jpg" for n in range(1, 11)]


def test_a_video_shot_upright_is_turned(tmp_path):
    clockwise = struct.pack(">9i", 0, 1 << 16, 0, -1 << 16, 0, 0, 0, 0, 1 << 30)
    still = read_sequence(patched(as_video(tmp_path, 3), b"tkhd", 44, clockwise))[0].decode()
    assert still.size == (64, 96)
    assert still.pixels[4, -4].min() > 230


def test_a_video_whose_media_run_past_its_end_is_refused(tmp_path):
    data = as_video(tmp_path, 20).read_bytes()
    media, index = data.index(b"mdat") - 4, data.index(b"moov") - 4
    overlong = struct.pack(">I", len(data))
    (tmp_path / "cut.mp4").write_bytes(data + overlong + data[media + 4 : index])
    assert len(names(tmp_path / "cut.mp4")) == 20  # rubbish after the media does no harm
    with pytest.raises(SequenceError, match="cut short"):
        read_sequence(patched(tmp_path / "car.mp4", b"mdat", -4, overlong))


def test_a_video_past_a_limit_is_refused(tmp_path, monkeypatch):
    with pytest.raises(SequenceError, match="longer than 5 minutes"):
        read_sequence(as_video(tmp_path, 320, fps=1))
    monkeypatch.setattr(video, "MAX_VIDEO_FRAMES", 9)
    with pytest.raises(SequenceError, match="or 9 frames"):
        read_sequence(as_video(tmp_path, 10))
    monkeypatch.setattr(video, "MAX_VIDEO_PIXELS", 1000)
    with pytest.raises(SequenceError, match="96 × 64 pixels"):
        read_sequence(as_video(tmp_path, 3))


def test_the_web_process_can_import_sources_and_exports():
    modules = "reconstruction.geometry.sources, reconstruction.geometry.export"
    code = f"import sys, {modules}; print({{'openvino', 'torch', 'numba'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
