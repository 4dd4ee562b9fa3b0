"""A build's descriptors mean something only to the network that made them."""

from collections.abc import Mapping

from carsite.vision.weights import EMBEDDER
from reconstruction.geometry.archive import ArchiveError

NAMES_SHOWN = 5


def is_outdated(networks: Mapping[str, str]) -> bool:
    return networks.get(EMBEDDER.repo) != EMBEDDER.revision


def check_networks(*builds: tuple[str, Mapping[str, str]]) -> None:
    """Takes each build's model name and networks. One outdated build would skew every ranking."""
    names = sorted({name for name, networks in builds if is_outdated(networks)})
    if names:
        more = f" and {len(names) - NAMES_SHOWN} more" if names[NAMES_SHOWN:] else ""
        raise ArchiveError(
            f"Built with another version of {EMBEDDER.name}, so not comparable with photos: "
            f"{', '.join(names[:NAMES_SHOWN])}{more}. Rebuild or delete each."
        )
