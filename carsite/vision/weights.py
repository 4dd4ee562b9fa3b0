"""Which pretrained networks Carsite uses, and how their weights arrive. This needs no torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from httpx2 import HTTPError
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tqdm import tqdm

from carsite.vision.progress import Progress

MEGABYTE = 10**6


class WeightsError(RuntimeError):
    """A network's weights are not on disk and could not be downloaded."""


@dataclass(frozen=True)
class Network:
    name: str
    repo: str
    revision: str
    licence: str
    megabytes: int


DETECTOR = Network(
    "DETR", "facebook/detr-resnet-50", "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b", "Apache-2.0", 167
)
SEGMENTER = Network(
    "SAM 2.1",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "Apache-2.0",
    156,
)
EMBEDDER = Network(
    "SigLIP 2",
    "google/siglip2-base-patch16-224",
    "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "Apache-2.0",
    1501,
)
NETWORKS = (DETECTOR, SEGMENTER, EMBEDDER)

_watcher: ContextVar[Progress | None] = ContextVar("watcher", default=None)


@contextmanager
def downloads_reported(report: Progress) -> Iterator[None]:
    """Send download progress to `report` instead of drawing a bar on standard error."""
    token = _watcher.set(report)
    try:
        yield
    finally:
        _watcher.reset(token)


def fetch(network: Network) -> Path:
    """The folder with a network's configuration and weights, downloaded on first need."""
    _fetch_file(network, "config.json")
    return _fetch_file(network, "model.safetensors").parent


def fetch_all() -> None:
    for network in NETWORKS:
        fetch(network)


def _fetch_file(network: Network, name: str) -> Path:
    cached = try_to_load_from_cache(network.repo, name, revision=network.revision)
    if isinstance(cached, str):
        return Path(cached)
    report = _watcher.get()
    bar = _reporting_bar(network, report) if report else None
    try:
        return Path(hf_hub_download(network.repo, name, revision=network.revision, tqdm_class=bar))
    except (OSError, HTTPError) as error:
        raise WeightsError(
            f"Could not download {network.name} ({network.repo}, {network.megabytes} MB) from "
            f"huggingface.co: {error} Check the connection and the free disk space, then try again."
        ) from error


def _reporting_bar(network: Network, report: Progress) -> Any:
    class Bar(tqdm):
        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            stage = f"downloading {network.name} (MB)"
            report(stage, int(self.n) // MEGABYTE, network.megabytes)

    return lambda **options: Bar(**options | {"disable": False})
