"""Serves a folder on loopback as slowly as an object store would, in a process of its own."""

import contextlib
import multiprocessing
import re
import socket
import time
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

CHUNK = 1 << 19


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    root: Path
    latency: float  # seconds before each reply
    bandwidth: float  # bytes a second, for each connection

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        time.sleep(self.latency)
        path = self.root / self.path.lstrip("/")
        if ".." in path.parts or not path.is_file():
            return self.send_head(404, 0, {})
        info = path.stat()
        begin, end, headers = 0, info.st_size, {"ETag": f'"{info.st_mtime_ns}"'}
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            begin, end = int(wanted[1]), min(int(wanted[2] or end) + 1, end)
            if begin >= end:
                return self.send_head(416, 0, {"Content-Range": f"bytes */{info.st_size}"})
            headers["Content-Range"] = f"bytes {begin}-{end - 1}/{info.st_size}"
        self.send_head(206 if wanted else 200, end - begin, headers)
        return self.send_body(path, begin, end) if self.command == "GET" else None

    do_HEAD = do_GET

    def send_head(self, status: int, length: int, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {"Content-Length": str(length), **headers}.items():
            self.send_header(name, value)
        self.end_headers()

    def send_body(self, path: Path, begin: int, end: int) -> None:
        """A client that pauses gets at most one chunk's time back."""
        due = time.monotonic()
        with path.open("rb") as file:
            for offset in range(begin, end, CHUNK):
                count = min(CHUNK, end - offset)
                due = max(due + count / self.bandwidth, time.monotonic())
                time.sleep(max(due - time.monotonic(), 0))
                self.connection.sendfile(file, offset, count)


def serve(listener: socket.socket, root: Path, latency: float, bandwidth: float) -> None:
    Handler.root, Handler.latency, Handler.bandwidth = root, latency, bandwidth
    server = ThreadingHTTPServer(listener.getsockname(), Handler, bind_and_activate=False)
    server.socket = listener
    server.serve_forever()


@contextlib.contextmanager
def slow_server(root: Path, latency: float, bandwidth: float) -> Iterator[str]:
    """Gives the folder's address."""
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        process = multiprocessing.get_context("spawn").Process(
            target=serve, args=(listener, root, latency, bandwidth), daemon=True
        )
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()
            process.join()
