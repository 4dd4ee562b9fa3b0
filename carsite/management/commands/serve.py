import signal
import threading
import time
from argparse import ArgumentParser
from datetime import timedelta
from ipaddress import IPv4Address
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.db import DEFAULT_DB_ALIAS, connections

from carsite.accounts.invitations import invite_first_admin
from carsite.dashboard.bin import forget_abandoned
from carsite.jobs import sweeper
from carsite.jobs.crew import SHIFTS, Crew
from carsite.jobs.pulse import attempt, repeat
from carsite.server import create_server
from recognition import rulings

LOOPBACK = IPv4Address("127.0.0.1")  # other machines come through a proxy, which adds TLS
CREW_CHECK_S = 1
TIDY_INTERVAL = timedelta(hours=1)
JUDGING_INTERVAL = timedelta(seconds=5)  # so that a page finds few verdicts left to work out
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
PROXY_HEADERS = "x-forwarded-for x-forwarded-proto"


class Command(BaseCommand):
    help = "Serve the dashboard on this machine, with its workers. Ctrl-C stops everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0: any free one")
        parser.add_argument(
            "--host", type=IPv4Address, default=LOOPBACK, help="default: 127.0.0.1; 0.0.0.0: all"
        )
        parser.add_argument(
            "--no-workers", action="store_true", help="leave the jobs to `worker` commands"
        )

    def handle(self, *, host: IPv4Address, port: int, no_workers: bool, **options: Any) -> None:
        server = listen(host, port)
        attempt(sweeper.sweep)  # declares the queues before two workers can race to do so
        # SQLite rewrites its files each time the last connection closes, so one stays open.
        (idle := connections.create_connection(DEFAULT_DB_ALIAS)).ensure_connection()
        for number in STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        crew = Crew(() if no_workers else SHIFTS)
        sweeping = repeat(sweeper.sweep, sweeper.INTERVAL)
        repeat(forget_abandoned, TIDY_INTERVAL, at_once=True)
        repeat(rulings.catch_up, JUDGING_INTERVAL, at_once=True)
        try:
            attempt(crew.await_arrival)
            threading.Thread(target=server.run, daemon=True).start()
            here = LOOPBACK if host.is_unspecified else host
            self.announce(settings.PUBLIC_URL or f"http://{here}:{server.effective_port}")
            while True:
                time.sleep(CREW_CHECK_S)
                attempt(crew.replace_the_dead)
        except KeyboardInterrupt:
            pass
        finally:
            for number in STOP_SIGNALS:
                signal.signal(number, signal.SIG_IGN)  # the stop is short: let it finish
            sweeping.set()
            crew.stop()
            idle.close()

    def announce(self, url: str) -> None:
        lines = [f"Carsite is at {url}/ and keeps its data in {settings.DATA_DIR}."]
        if path := invite_first_admin():
            lines.append(f"Create the first admin with this link, which works once:\n  {url}{path}")
        self.stdout.write("\n".join([*lines, "Ctrl-C stops it."]))
        self.stdout.flush()


def listen(host: IPv4Address, port: int) -> Any:
    if not 0 <= port < 2**16:
        raise CommandError(f"There is no port {port}. Choose one from 1 to 65535.")
    proxy = {"trusted_proxy": settings.TRUSTED_PROXY, "trusted_proxy_headers": PROXY_HEADERS}
    try:
        return create_server(str(host), port, **(proxy if settings.PUBLIC_URL else {}))
    except OSError as error:
        raise CommandError(
            f"Cannot listen on port {port} of {host}: {error.strerror}. "
            "Choose another with --port or --host."
        ) from error
