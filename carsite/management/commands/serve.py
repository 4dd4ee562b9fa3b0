import signal
import threading
import time
from argparse import ArgumentParser
from typing import Any

import waitress
from django.conf import settings
from django.core.management import BaseCommand, CommandError

from carsite.accounts.invitations import invite_first_admin
from carsite.jobs import sweeper
from carsite.jobs.crew import Crew
from carsite.jobs.pulse import attempt, repeat
from carsite.wsgi import application

HOST = "127.0.0.1"  # other machines come through a proxy, which adds TLS
WEB_THREADS = 8  # a browser opens six connections
CREW_CHECK_S = 1
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
BEHIND_PROXY = {"trusted_proxy": HOST, "trusted_proxy_headers": "x-forwarded-for x-forwarded-proto"}


class Command(BaseCommand):
    help = "Serve the dashboard on this machine, with its workers. Ctrl-C stops everything."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000; 0: any free one")

    def handle(self, *, port: int, **options: Any) -> None:
        server = listen(port)
        attempt(sweeper.sweep)  # declares the queues before two workers can race to do so
        for number in STOP_SIGNALS:
            signal.signal(number, signal.default_int_handler)
        crew = Crew()
        sweeping = repeat(sweeper.sweep, sweeper.INTERVAL)
        try:
            threading.Thread(target=server.run, daemon=True).start()
            self.announce(settings.PUBLIC_URL or f"http://{HOST}:{server.effective_port}")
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

    def announce(self, url: str) -> None:
        lines = [f"Carsite is at {url}/ and keeps its data in {settings.DATA_DIR}."]
        if path := invite_first_admin():
            lines.append(f"Create the first admin with this link, which works once:\n  {url}{path}")
        self.stdout.write("\n".join([*lines, "Ctrl-C stops it."]))
        self.stdout.flush()


def listen(port: int) -> Any:
    if not 0 <= port < 2**16:
        raise CommandError(f"There is no port {port}. Choose one from 1 to 65535.")
    proxy = BEHIND_PROXY if settings.PUBLIC_URL else {}
    try:
        return waitress.create_server(
            application, host=HOST, port=port, threads=WEB_THREADS, **proxy
        )
    except OSError as error:
        raise CommandError(
            f"Cannot listen on port {port}: {error.strerror}. Choose another with --port."
        ) from error
