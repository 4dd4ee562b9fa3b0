"""The one folder that holds all of a site's state."""

import os
import secrets
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
IN_CHECKOUT = (ROOT / "manage.py").exists()
DEFAULT = ROOT / "data" if IN_CHECKOUT else Path("~/.local/share/carsite")


def open_data_dir() -> Path:
    folder = Path(os.environ.get("CARSITE_DATA_DIR") or DEFAULT).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SystemExit(
            f"Cannot use {folder} as the data folder: {error.strerror}. "
            "Set CARSITE_DATA_DIR to a folder that you can write to."
        ) from error
    return folder


def stored_secret_key(folder: Path) -> str:
    _generate_once(folder / "secret_key")
    return (folder / "secret_key").read_text().strip()


def _generate_once(key: Path) -> None:
    """Link a finished private file into place, so that processes starting together agree."""
    if key.exists():
        return
    with tempfile.NamedTemporaryFile("w", dir=key.parent) as draft:
        draft.write(secrets.token_urlsafe(50))
        draft.flush()
        try:
            key.hardlink_to(draft.name)
        except FileExistsError:
            return
