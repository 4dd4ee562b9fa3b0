"""Turns the CARSITE_* variables into settings, and stops with a plain message on a wrong one."""

import os
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import SplitResult, urlsplit

import dj_database_url

from carsite.datadir import stored_secret_key

MIN_KEY_LENGTH = 50  # as Django's own check has it
S3_MEMORY_BYTES = 32 * 10**6  # a larger download waits in a temporary file
MAX_IDLE_TRANSACTION = "30s"  # a machine that stalls in one must not hold up every other writer


def variable(name: str, default: str = "") -> str:
    return os.environ.get(f"CARSITE_{name}", "").strip() or default


def secret_key(data_dir: Path) -> str:
    key = variable("SECRET_KEY")
    if 0 < len(key) < MIN_KEY_LENGTH:
        _refuse("SECRET_KEY", f"needs {MIN_KEY_LENGTH} random characters: `openssl rand -hex 32`")
    return key or stored_secret_key(data_dir)


def public_url() -> SplitResult:
    url = _web_address("PUBLIC_URL", "https://cars.example.com")
    if url.path:
        _refuse("PUBLIC_URL", "cannot have a path. Give Carsite a host name of its own")
    return url


def postgresql(url: str) -> dict[str, Any]:
    try:
        database = dj_database_url.parse(url)
    except ValueError:
        database = {}
    if database.get("ENGINE") != "django.db.backends.postgresql":
        _refuse("DATABASE_URL", "must look like postgres://user:password@host/name")
    options = {"options": f"-c idle_in_transaction_session_timeout={MAX_IDLE_TRANSACTION}"}
    options |= database.get("OPTIONS") or {}
    return {**database, "ENGINE": "carsite.postgresql", "OPTIONS": options}


def file_storage() -> dict[str, Any]:
    example = "https://s3.eu-west-1.amazonaws.com/bucket"
    url = _web_address("S3_URL", example)
    if not url.netloc:
        return {"BACKEND": "carsite.disk.DiskStorage"}
    bucket, _, folder = url.path.strip("/").partition("/")
    if not bucket:
        _refuse("S3_URL", f"must end in the bucket's name, like {example}")
    access_key, key = variable("S3_ACCESS_KEY"), variable("S3_SECRET_KEY")
    if not (access_key and key):
        _refuse("S3_URL", "needs CARSITE_S3_ACCESS_KEY and CARSITE_S3_SECRET_KEY too")
    options = {
        "endpoint_url": f"{url.scheme}://{url.netloc}",
        "region_name": variable("S3_REGION", "us-east-1"),
        "bucket_name": bucket,
        "location": folder,
        "access_key": access_key,
        "secret_key": key,
        "default_acl": None,  # no grant to anyone: views hand files to those who are signed in
        "file_overwrite": False,  # as on disk: a row's file never changes
        "max_memory_size": S3_MEMORY_BYTES,
    }
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def _web_address(name: str, example: str) -> SplitResult:
    url = urlsplit(variable(name).rstrip("/"))
    if variable(name) and not (url.scheme in ("http", "https") and url.hostname):
        _refuse(name, f"must look like {example}")
    return url


def _refuse(name: str, reason: str) -> NoReturn:
    """The value stays out of the message, as it may hold a password."""
    raise SystemExit(f"CARSITE_{name} {reason}.")
