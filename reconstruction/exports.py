"""A model as a file for other programs."""

from collections.abc import Callable
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from django.http import FileResponse

from reconstruction.builds import load_build
from reconstruction.bundles import write_bundle
from reconstruction.geometry.export import to_colmap, to_glb, to_ply
from reconstruction.models import Build


def _write_glb(build: Build, out: IO[bytes]) -> None:
    out.write(to_glb(load_build(str(build.archive))))


def _write_ply(build: Build, out: IO[bytes]) -> None:
    out.write(to_ply(load_build(str(build.archive))))


def _write_colmap(build: Build, out: IO[bytes]) -> None:
    with ZipFile(out, "w", ZIP_DEFLATED) as folder:
        for name, text in to_colmap(load_build(str(build.archive))).items():
            folder.writestr(name, text)


def _write_whole_model(build: Build, out: IO[bytes]) -> None:
    write_bundle(build.sequence.car_model, out)


WRITERS: dict[str, Callable[[Build, IO[bytes]], None]] = {
    "glb": _write_glb,
    "ply": _write_ply,
    "colmap.zip": _write_colmap,
    "zip": _write_whole_model,
}


def suffix_of(file_name: str) -> str | None:
    """The key in WRITERS that a file's name asks for."""
    return next((suffix for suffix in WRITERS if file_name.lower().endswith(f".{suffix}")), None)


def download(build: Build, suffix: str) -> FileResponse:
    out = TemporaryFile()  # noqa: SIM115 (the response closes it)
    WRITERS[suffix](build, out)
    out.seek(0)
    name = build.sequence.car_model.name.replace("/", "-")
    return FileResponse(
        out,
        as_attachment=True,
        filename=f"{name}.{suffix}",
        content_type="application/octet-stream",
    )
