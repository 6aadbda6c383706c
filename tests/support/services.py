"""Single tries of the services in libstoker_remote.so, without the engine's retries and cache."""

import ctypes
import functools
import os
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char_p, c_int, c_int64, c_size_t, c_void_p
from dataclasses import dataclass, field
from pathlib import Path

import stoker

PACKAGE = Path(stoker.__file__).parent
STAT, READ, LIST = range(3)
REGULAR, FOLDER = range(2)
RETRYABLE, NOT_FOUND, UNAVAILABLE = 1, 4, 16
ERROR_IO = 5


def struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


Info = struct(kind=c_int, size=c_int64, version=ctypes.c_uint64)
Begin = CFUNCTYPE(c_int, c_void_p, POINTER(Info), c_bool)
Receive = CFUNCTYPE(c_int, c_void_p, c_void_p, c_size_t)
Visit = CFUNCTYPE(c_int, c_void_p, c_char_p, c_int)
Poll = CFUNCTYPE(c_int, c_void_p)
Request = struct(
    size=c_size_t,
    kind=c_int,
    name=c_char_p,
    offset=c_int64,
    bytes=c_int64,
    stall_seconds=ctypes.c_double,
    begin=Begin,
    receive=Receive,
    visit=Visit,
    poll=Poll,
    page=ctypes.c_char * 2048,
    retry_after=ctypes.c_double,
)
Storage = struct(
    size=c_size_t,
    scheme=c_char_p,
    context=c_void_p,
    file_functions=c_void_p * 5,
    request=CFUNCTYPE(c_int, c_void_p, POINTER(Request)),
)
Entry = struct(descriptor=POINTER(Storage), file=c_char_p, line=c_int, kind=c_int)
Manifest = struct(abi_version=ctypes.c_uint64, begin=POINTER(Entry))
ErrorInfo = struct(status=c_int, flags=ctypes.c_uint, system_code=c_int)

library = ctypes.CDLL(PACKAGE / "libstoker.so.0")
library.stk_last_error.restype = c_char_p
library.stk_last_error_info.restype = POINTER(ErrorInfo)


@functools.cache
def storages():
    entries = Manifest.in_dll(ctypes.CDLL(PACKAGE / "libstoker_remote.so"), "stk_plugin").begin
    return {x.descriptor[0].scheme.decode(): x.descriptor[0] for x in entries[:3]}


@dataclass
class Outcome:
    status: int = 0
    message: str = ""
    flags: int = 0
    system_code: int = 0
    retry_after: float = 0
    kind: int | None = None
    size: int | None = None
    version: int | None = None
    ignores_range: bool = False
    data: bytearray = field(default_factory=bytearray)
    entries: dict = field(default_factory=dict)
    page: bytes = b""

    def checked(self):
        assert self.status == 0, self.message
        return self


def call(kind, name, offset=0, count=1 << 30, page=b"", stall_seconds=20, poll=lambda: 0):
    outcome = Outcome()

    def begin(_, info, ignores_range):
        assert outcome.size is None
        outcome.kind, outcome.size, outcome.version = info[0].kind, info[0].size, info[0].version
        outcome.ignores_range = ignores_range
        return 0

    def receive(_, data, size):
        assert outcome.size is not None
        outcome.data += ctypes.string_at(data, size)
        return 0

    def visit(_, entry, entry_kind):
        outcome.entries[os.fsdecode(entry)] = entry_kind
        return 0

    callbacks = Begin(begin), Receive(receive), Visit(visit), Poll(lambda _: poll())
    size, path = ctypes.sizeof(Request), os.fsencode(name)
    request = Request(size, kind, path, offset, count, stall_seconds, *callbacks, page)
    library.stk_clear_error()
    outcome.status = storages()[name.partition(":")[0]].request(None, request)
    outcome.page, outcome.retry_after = request.page, request.retry_after
    if outcome.status:
        error = library.stk_last_error_info()[0]
        outcome.flags, outcome.system_code = error.flags, error.system_code
        outcome.message = os.fsdecode(library.stk_last_error())
    return outcome


stat = functools.partial(call, STAT)
read = functools.partial(call, READ)


def content(name):
    return read(name).checked().data


def listing(name):
    """Maps each name, from all pages, to its kind."""
    outcome = call(LIST, name).checked()
    entries = outcome.entries
    while outcome.page:
        outcome = call(LIST, name, page=outcome.page).checked()
        entries |= outcome.entries
    return entries
