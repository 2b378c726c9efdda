"""Loopback servers that fail on request."""

import logging
import random
import socket
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from werkzeug.serving import make_server

_S3_ERRORS = {"500 Internal Server Error": "InternalError", "503 Slow Down": "SlowDown"}


@contextmanager
def serving(application: Callable) -> Iterator[str]:
    logging.getLogger("werkzeug").setLevel(logging.CRITICAL)
    server = make_server("127.0.0.1", 0, application, threaded=True)
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.server_port}"
    finally:
        server.shutdown()
        thread.join()


class Unreliable:
    """Fails a share `rate` of the requests whose method and path satisfy `aim`."""

    def __init__(self, application: Callable) -> None:
        self.rate = 0.0
        self.aim: Callable[[str, str], bool] = lambda method, path: True
        self.faults: Counter[str] = Counter()
        self._application = application
        self._chance = random.Random(0)

    def __call__(self, environ: dict, respond: Callable) -> Iterable[bytes]:
        aimed = self.aim(environ["REQUEST_METHOD"], environ["PATH_INFO"])
        if not aimed or self._chance.random() >= self.rate:
            return self._application(environ, respond)
        kinds = [*_S3_ERRORS, "dropped"]
        fault = kinds[self.faults.total() % len(kinds)]
        self.faults[fault] += 1
        if fault == "dropped":
            # The request takes effect, and half of the answer arrives.
            body = b"".join(self._application(environ, respond))
            return self._cut_short(body, environ["werkzeug.socket"])
        environ["wsgi.input"].read(int(environ.get("CONTENT_LENGTH") or 0))
        respond(fault, [("Content-Type", "application/xml")])
        return [
            f"<Error><Code>{_S3_ERRORS[fault]}</Code><Message>Try later</Message></Error>".encode()
        ]

    @staticmethod
    def _cut_short(body: bytes, connection: socket.socket) -> Iterator[bytes]:
        if body:
            yield body[: len(body) // 2]
        connection.shutdown(socket.SHUT_RDWR)
