"""Looks inside a site. `probe` runs one of these functions in a process of that site's."""

import json
import re
from collections import Counter
from html import unescape
from pathlib import Path
from urllib.parse import urldefrag, urljoin, urlsplit

from django.apps import apps
from django.core import serializers
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.test import Client
from django.urls import is_valid_path

from carsite import schema
from carsite.accounts.models import User
from carsite.backups import writing
from recognition import services
from recognition.models import Photo
from reconstruction import files

LINK = re.compile(r'\b(?:href|src|data-scene)="(/[^"]*)"')
VISITS_A_ROUTE = 3


def probe(site, function, *arguments):
    call = f"probes.{function.__name__}(*{list(map(str, arguments))})"
    script = f"import json; from tests.project import probes; print(json.dumps({call}))"
    result = site.manage("shell", "-v0", "-c", script)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def contents():
    """Every row, as Django's own serialiser sees it, and every file's digest."""
    found = {name: files.digest_of(files.read(name)) for name in files.walk("")}
    for model in apps.get_models():
        if model._meta.app_label != "sessions":
            rows = serializers.serialize("python", model._base_manager.order_by("pk"))
            found[model._meta.label] = json.dumps(rows, default=str, sort_keys=True)
    return found


def pages():
    """Follows links from the home page, as a curator. Returns each address's status and text."""
    schema.migrate()
    client = Client(SERVER_NAME="localhost")
    client.force_login(User.objects.get(username="curator"))
    seen, waiting, visits = {}, ["/"], Counter()
    for url in waiting:
        path = urlsplit(url).path
        route = re.sub(r"\d+", "N", path)
        if not is_valid_path(path) or url in seen or visits[route] == VISITS_A_ROUTE:
            continue
        visits[route] += 1
        response = client.get(url, follow=True)
        body = response.getvalue()
        text = body.decode() if "html" in response.get("Content-Type", "") else ""
        seen[url] = response.status_code, unescape(text)
        waiting += [urldefrag(urljoin(url, unescape(link))).url for link in LINK.findall(text)]
    return seen


def recognise_again(name):
    photo = Photo.objects.get(name=name)
    services.recognize_now(photo, photo.load())
    return photo.answer.label


def back_up_unmigrated(out):
    """As the release that wrote these tables would."""
    loader = MigrationLoader(connection)
    writing.apps = loader.project_state(list(loader.applied_migrations)).apps
    writing.back_up(Path(out))
