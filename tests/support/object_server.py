"""A server on loopback for a folder, as plain HTTP and as an S3 bucket, that misbehaves on demand.

(server.root / "a.tar").write_bytes(...)
server.misbehave = first(2, Fault(status=503, retry_after=0))
read(server.http("a.tar")), read(server.s3("a.tar"))
assert [request.status for request in server.log] == [503, 503, 206]
"""

import contextlib
import functools
import hashlib
import io
import itertools
import os
import re
import socket
import sys
import threading
from dataclasses import dataclass, field
from email.message import Message
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from socketserver import ThreadingMixIn
from urllib.parse import parse_qsl, quote, quote_plus, unquote
from xml.sax.saxutils import escape

BUCKET = "bucket"
PAGE = 1000
CHUNK = 1 << 16


@dataclass
class Request:
    method: str
    target: str  # as it was sent
    path: str  # decoded
    query: dict
    headers: Message
    connection: int  # the client's port
    status: int = 0
    sent: int = 0  # bytes of the body

    @property
    def key(self):
        return self.path.removeprefix(f"/{BUCKET}").removeprefix("/")

    @property
    def is_listing(self):
        return "list-type" in self.query

    @property
    def is_stat(self):
        """Whether it only asks for a size and a version."""
        return self.method == "HEAD" or self.range == (0, 0)

    @property
    def range(self):
        """The first and the last byte that were asked for, either of which may be None; or None."""
        found = re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", ""))
        return found and tuple(int(x) if x else None for x in found.groups())


@dataclass
class Fault:
    """How one reply differs from the right one."""

    status: int = 0  # instead of the object
    code: str = ""  # with `status`: an S3 error document, such as "SlowDown"
    message: str = ""  # in that document
    body: bytes = b""  # with `status`: any other body
    retry_after: int | str | None = None
    redirect: str = ""  # to this address, with `status` or 302
    hang_up: bool = False  # before any reply
    end_at: int | None = None  # The connection is closed after this many bytes of the body.
    stall_at: int | None = None  # Or nothing more comes, until the server is closed.
    ignore_range: bool = False
    no_validators: bool = False  # neither ETag nor Last-Modified
    headers: dict = field(default_factory=dict)  # to add or replace; None removes one


def first(count, fault, where=lambda request: True):
    """A hook that gives the fault to the first requests that `where` accepts."""
    numbers = itertools.count()
    return lambda request: fault if where(request) and next(numbers) < count else None


@dataclass
class Reply:
    status: int
    headers: dict
    body: io.IOBase  # at its first byte
    length: int


def reply_with(status, data=b"", headers=()):
    return Reply(status, dict(headers), io.BytesIO(data), len(data))


def element(name, value):
    return f"<{name}>{escape(str(value))}</{name}>"


def xml_reply(status, text):
    document = f'<?xml version="1.0" encoding="UTF-8"?>\n{text}'
    return reply_with(status, document.encode(), {"Content-Type": "application/xml"})


def error_reply(status, code, message):
    return xml_reply(status, f"<Error>{element('Code', code)}{element('Message', message)}</Error>")


def tag_of(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


@functools.cache
def tag_of_file(path, *_version):
    return tag_of(path.read_bytes())


def select_range(reply, first_byte, last_byte):
    size = reply.length
    if first_byte is None:
        first_byte, last_byte = max(size - last_byte, 0), None
    end = size if last_byte is None else min(last_byte + 1, size)
    if first_byte >= end:
        reply.body.close()
        reply = error_reply(416, "InvalidRange", "The requested range is not satisfiable")
        reply.headers["Content-Range"] = f"bytes */{size}"
        return reply
    reply.body.seek(first_byte)
    headers = {**reply.headers, "Content-Range": f"bytes {first_byte}-{end - 1}/{size}"}
    return Reply(206, headers, reply.body, end - first_byte)


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        query = dict(parse_qsl(query, keep_blank_values=True))
        path = unquote(path, errors="surrogateescape")
        request = Request(
            self.command, self.path, path, query, self.headers, self.client_address[1]
        )
        self.server.log.append(request)
        fault = self.server.misbehave(request) or Fault()
        if fault.hang_up:
            self.close_connection = True
            return
        reply = self.server.answer(request, fault)
        with reply.body:
            request.status = reply.status
            self.send_head(reply, fault)
            if request.method == "GET":
                self.send_body(request, reply, fault)

    do_HEAD = do_GET

    def send_head(self, reply, fault):
        headers = {"Content-Length": reply.length, "Retry-After": fault.retry_after}
        headers |= {"Location": fault.redirect or None, **reply.headers, **fault.headers}
        self.send_response(reply.status)
        for name, value in headers.items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.close_connection |= headers["Content-Length"] is None

    def send_body(self, request, reply, fault):
        length = min(x for x in (reply.length, fault.end_at, fault.stall_at) if x is not None)
        while chunk := reply.body.read(min(CHUNK, length - request.sent)):
            request.sent += len(chunk)  # first, so that the log is never behind the client
            self.wfile.write(chunk)
        if request.sent < reply.length:
            self.close_connection = True
            if fault.stall_at is not None:
                self.server.closing.wait()


class ObjectServer(ThreadingMixIn, HTTPServer):
    """Serves within a `with`.

    `log` has each Request. `misbehave` gets each one first, on its connection's thread, and gives
    a Fault or None. `objects` maps keys that no file can have, such as "a/../b", to their bytes.
    """

    request_queue_size = 1024

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), Handler)
        self.root, self.objects, self.log = root, {}, []
        self.misbehave = lambda request: None
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        self._connections, self._errors = [], []

    def http(self, key=""):
        """Braces are left as they are, for patterns."""
        return f"{self.endpoint}/{BUCKET}/{quote(os.fsencode(key), safe='/{},')}"

    def s3(self, key=""):
        return f"s3://{BUCKET}/{key}"

    @property
    def sent(self):
        return sum(request.sent for request in self.log)

    def open_connections(self):
        return sum(connection.fileno() >= 0 for connection in self._connections)

    # Its life.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.closing.set()
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()
        if self._errors:
            raise self._errors[0]

    def process_request(self, connection, address):
        self._connections.append(connection)
        super().process_request(connection, address)

    def handle_error(self, *_):
        if not isinstance(sys.exception(), ConnectionError):
            self._errors.append(sys.exception())

    # Replies.

    def answer(self, request, fault):
        if fault.code:
            return error_reply(fault.status, fault.code, fault.message or fault.code)
        if fault.status or fault.redirect:
            return reply_with(fault.status or 302, fault.body)
        if request.path.split("/")[1] != BUCKET:
            return error_reply(404, "NoSuchBucket", "The specified bucket does not exist")
        if request.is_listing:
            return self._list(request.query)
        if not (reply := self._open(request.key)):
            return error_reply(404, "NoSuchKey", "The specified key does not exist.")
        if fault.no_validators:
            reply.headers.clear()
        if request.range and not fault.ignore_range:
            return select_range(reply, *request.range)
        return reply

    def _open(self, key):
        if key in self.objects:
            return reply_with(200, self.objects[key], {"ETag": tag_of(self.objects[key])})
        path = self.root / key
        if {"", ".", ".."} & set(key.split("/")) or not os.path.isfile(path):
            return None
        info = path.stat()
        headers = {
            "ETag": tag_of_file(path, info.st_ino, info.st_ctime_ns, info.st_size),
            "Last-Modified": formatdate(info.st_mtime, usegmt=True),
        }
        return Reply(200, headers, path.open("rb"), info.st_size)

    def _entries(self, prefix, delimiter):
        """Maps the keys to their sizes, and the common prefixes to None."""
        files = (path for path in self.root.rglob("*") if path.is_file())
        sizes = {str(path.relative_to(self.root)): path.stat().st_size for path in files}
        sizes |= {key: len(data) for key, data in self.objects.items()}
        entries = {}
        for key, size in sizes.items():
            if key.startswith(prefix):
                cut = key.find(delimiter, len(prefix)) if delimiter else -1
                entries |= {key: size} if cut < 0 else {key[: cut + len(delimiter)]: None}
        return entries

    def _list(self, query):
        """ListObjectsV2. A token has "=" and "+" in it, which a client must encode."""
        is_encoded = query.get("encoding-type") == "url"
        encode = (lambda key: quote_plus(os.fsencode(key), "/")) if is_encoded else str
        prefix = query.get("prefix", "")
        entries = self._entries(prefix, query.get("delimiter", ""))
        after = bytes.fromhex(query.get("continuation-token", "").removesuffix("+="))
        names = sorted((name for name in entries if os.fsencode(name) > after), key=os.fsencode)
        page = names[: min(int(query.get("max-keys", PAGE)), PAGE)]
        is_truncated = 0 < len(page) < len(names)

        parts = [element("Name", BUCKET), element("Prefix", encode(prefix))]
        if is_truncated:
            parts.append(element("NextContinuationToken", os.fsencode(page[-1]).hex() + "+="))
        parts += [element("KeyCount", len(page)), element("IsTruncated", str(is_truncated).lower())]
        if is_encoded:
            parts.append(element("EncodingType", "url"))
        parts += [
            f"<Contents>{element('Key', encode(name))}{element('Size', entries[name])}</Contents>"
            for name in page
            if entries[name] is not None
        ]
        parts += [
            f"<CommonPrefixes>{element('Prefix', encode(name))}</CommonPrefixes>"
            for name in page
            if entries[name] is None
        ]
        space = "http://s3.amazonaws.com/doc/2006-03-01/"
        return xml_reply(
            200, f'<ListBucketResult xmlns="{space}">{"".join(parts)}</ListBucketResult>'
        )
