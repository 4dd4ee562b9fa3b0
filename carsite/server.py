"""The web server: waitress, which takes in a whole request before Django sees any of it."""

import gc
from contextlib import suppress
from importlib import import_module
from typing import Any

import waitress
from django.conf import settings
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

from carsite import memory
from carsite.disk import DISK_FULL, INSUFFICIENT_STORAGE
from carsite.wsgi import application

WEB_THREADS = 8  # a browser opens six connections
MAX_REQUEST_BYTES = 4_100 * 10**6  # above the largest bundle, so that a file's own limit is named


class NoRoom(Error):
    code, reason = INSUFFICIENT_STORAGE, "Insufficient Storage"

    def to_response(self, ident: str | None = None) -> tuple[str, Any, bytes]:
        status, headers, _ = super().to_response(ident)
        return status, headers, DISK_FULL.encode()


class Spool(OverflowableBuffer):
    """Drops a body that does not fit on the disk. A client hears no reply until it has sent all."""

    dropped = False

    def append(self, data: bytes) -> None:
        try:
            if not self.dropped:
                super().append(data)
        except OSError:
            self.dropped = True
            with suppress(OSError):  # closing tries the write again
                self.close()
            self.buf = None


class Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = Spool(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        if self.body_rcv is not None and self.body_rcv.buf.dropped:
            self.error = NoRoom(DISK_FULL)
        return consumed


class Channel(HTTPChannel):
    parser_class = Parser


def create_server(host: str, port: int, **options: Any) -> Any:
    memory.share_one_heap()
    server = waitress.create_server(
        application,
        host=host,
        port=port,
        threads=WEB_THREADS,
        max_request_body_size=MAX_REQUEST_BYTES,
        **options,
    )
    server.channel_class = Channel
    # With the views imported and set aside, a full collection no longer stalls a page for 0.1 s.
    import_module(settings.ROOT_URLCONF)
    gc.freeze()
    return server
