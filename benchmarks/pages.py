"""Time every page and list call with 1,000 models and 50,000 photos, through the web server.

python -m benchmarks.pages DATA SCRATCH P [--only REGEX] [--calls N]

DATA is a data folder with built models and recognised photos. SCRATCH is filled from it, unless it
exists; that takes about 4 GB. P is the alternative's seconds a photo, which `speed` prints.
"""

import argparse
import html
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import Request, urlopen

import django
import numpy as np

MEMORY_TARGET_MB = 250
CHOICES_TRIED = 8  # of a drop-down list; a longer one holds names, which all cost the same
SERVER = """
from carsite.server import create_server
server = create_server("127.0.0.1", 0)
print(server.effective_port, flush=True)
server.run()
"""
# What no link or drop-down list leads to.
TYPED = {
    "/models/": ["q=kia", "page=99999"],
    "/photos/": ["q=kia", "q=zzz", "page=99999", "answer=other", "least=40&most=60", "sort=unsure"],
    "/listings/": ["q=lot+12", "page=99999"],
    "/accounts/history/": ["q=zzz", "person=curator"],
    "/api/photos": ["q=kia", "offset=49000", "show=close", "show=other", "answer=other"],
    "/api/listings": ["verdict=flagged", "listing=Lot+7"],
    "/api/jobs": ["state=done", "offset=49000"],
    "/api/models": ["q=kia"],
    "/studies/1/compare/": ["with=2", "against=curves"],
}


def main(data: Path, scratch: Path, p: float, only: str, calls: int) -> None:
    client = _open(data, scratch)
    print(f"| Address | Queries | CPU, ms | p95, ms | p95 / P |\n| --- {'| ---: ' * 4}|")
    slowest = 0.0
    with _server() as (base, process):
        for url, queries in _pages(client, only):
            request = Request(base + url, headers=_headers(client))
            _seconds(request)  # the first call fills caches
            spent = _cpu_seconds(process)
            p95 = np.percentile([_seconds(request) for _ in range(calls)], 95)
            cpu = (_cpu_seconds(process) - spent) / calls
            print(
                f"| {url} | {queries} | {cpu * 1e3:.0f} | {p95 * 1e3:.0f} | {p95 / p:.2f} |",
                flush=True,
            )
            slowest = max(slowest, p95)
        memory = _peak_mb(process)
    print(f"\nThe slowest: {slowest:.3f} s = {slowest / p:.2f} P (target: 0.5 P, with P = {p} s)")
    print(f"The web process at its peak: {memory:.0f} MB (target: {MEMORY_TARGET_MB} MB)")


def _open(data: Path, scratch: Path):
    """An admin's client, on the large site."""
    if is_new := not scratch.exists():
        shutil.copytree(data, scratch)
    for name in [name for name in os.environ if name.startswith("CARSITE_")]:
        del os.environ[name]  # the rows must never go into a real site's database
    os.environ.update(CARSITE_DATA_DIR=str(scratch), DJANGO_SETTINGS_MODULE="carsite.settings")
    django.setup()
    from django.test import Client

    from benchmarks.large_site import fill
    from carsite import schema
    from carsite.accounts import tokens
    from carsite.accounts.models import Role, User

    schema.migrate()
    if is_new:
        fill()
    admin, _ = User.objects.get_or_create(username="benchmark", role=Role.ADMIN)
    token = tokens.issue(admin, "benchmark")
    client = Client(
        raise_request_exception=False, HTTP_HOST="127.0.0.1", HTTP_AUTHORIZATION=f"Bearer {token}"
    )
    client.force_login(admin)
    return client


def _pages(client, only: str) -> Iterator[tuple[str, int]]:
    """Each address that gives a page or JSON, with its tabs and filters, and its queries."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    for path in filter(re.compile(only).search, _paths()):
        urls = [path]
        for url in urls:
            with CaptureQueriesContext(connection) as queries:
                response = client.get(url)
            if response.status_code == 500:
                print(f"| {url} | FAILED | | | |")
            elif response.status_code == 200 and not response.streaming:
                yield url, len(queries)
                urls += _variants(path, response.text) if url == path else []


def _paths() -> list[str]:
    """Files and downloads are left out, as they grow with what they hold."""
    from recognition.studies.models import Study
    from tests.walk.addresses import address, routes

    pages = [each for each in routes().items() if not re.search(r"\.|export", each[1])]
    studies = [study.get_absolute_url() for study in Study.objects.all()]  # kinds differ
    return list(dict.fromkeys([*(address(*page) for page in pages), *studies]))


def _variants(path: str, page: str) -> list[str]:
    links = re.findall(rf'href="(?:{re.escape(path)})?\?([^"]+)"', page)
    filters = re.sub(r'(?s)<form[^>]* method="post".*?</form>', "", page)
    for name, options in re.findall(r'<select name="(\w+)"(.*?)</select>', filters, re.S):
        values = re.findall(r'value="([^"\s]+)"', options)
        links += [f"{name}={value}" for value in values[:CHOICES_TRIED]]
    alike = {re.sub(r"=[^&]*[\d+%][^&]*", "", link): html.unescape(link) for link in links}
    return [f"{path}?{query}" for query in dict.fromkeys([*alike.values(), *TYPED.get(path, [])])]


@contextmanager
def _server() -> Iterator[tuple[str, int]]:
    with subprocess.Popen([sys.executable, "-c", SERVER], stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}", server.pid
        finally:
            server.terminate()


def _headers(client) -> dict[str, str]:
    cookies = "; ".join(f"{cookie.key}={cookie.value}" for cookie in client.cookies.values())
    return {"Cookie": cookies, "Authorization": client.defaults["HTTP_AUTHORIZATION"]}


def _seconds(request: Request) -> float:
    started = time.perf_counter()
    with urlopen(request) as response:
        response.read()
    return time.perf_counter() - started


def _cpu_seconds(process: int) -> float:
    user, system = Path(f"/proc/{process}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _peak_mb(process: int) -> float:
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1e3


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("p", type=float)
    parser.add_argument("--only", default="", help="time only the paths that match")
    parser.add_argument("--calls", type=int, default=20, help="to each address")
    main(**vars(parser.parse_args()))
