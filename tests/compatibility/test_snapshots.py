"""What is public is what snapshot/ records."""

import ast
import platform
import re
import shutil

import public_c
import public_python
import pytest
from snapshots import SURVEYS, compare, from_text, recorded, to_text


def assert_as_recorded(name, surface):
    additions, breaks = compare(recorded(name), surface)
    report = []
    if breaks:
        report += ["These would break programs; see docs/compatibility.md:", *breaks]
    if additions:
        report += ["These are additions. To keep them for good, run `make snapshot`:", *additions]
    if report:
        pytest.fail("\n".join(report), pytrace=False)


@pytest.mark.parametrize("name", SURVEYS)
def test_nothing_public_has_changed(name):
    assert_as_recorded(name, SURVEYS[name]())


def test_the_other_processor_has_the_same_sizes_and_offsets():
    compiler = f"{'x86_64' if platform.machine() == 'aarch64' else 'aarch64'}-linux-gnu-gcc"
    if not shutil.which(compiler):
        pytest.skip(f"{compiler} is not installed; `make cross-test` installs it")
    assert_as_recorded("headers", public_c.headers(compiler))


def test_the_library_exports_what_the_headers_declare_and_no_more():
    subjects = public_c.headers().values()
    declared = {name for keys in subjects for name, facts in keys.items() if "exported" in facts}
    (exported,) = public_c.symbols().values()
    assert declared == exported.keys()


def test_no_name_in_a_header_is_missed():
    code = "".join(public_c._code_and_macros(header)[0] for header in public_c.HEADERS)
    names = set(re.findall(r"\b(?:stk|STK)_\w*[^\W_]\b", code))
    seen = set(re.findall(r"\w+", to_text(public_c.headers())))
    assert names - seen == {"stk_plugin"}  # Each plug-in defines it for itself.


@pytest.mark.parametrize("name", public_python.module_names())
def test_a_public_module_lists_all_that_it_defines_with_no_underscore(name):
    path = public_python.PACKAGE.joinpath(*name.split(".")[1:])
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    definitions = ast.FunctionDef | ast.ClassDef
    defined = {x.name for x in ast.parse(path.read_text()).body if isinstance(x, definitions)}
    listed = recorded("python")[f"module {name}"].keys()
    assert {x for x in defined if not x.startswith("_")} - listed == set()


OLD = """\
module m
    f: function; 0 x required; 1 y=1
operator op
    a: int; default 1
    b: choice; required; takes near
struct fixed
    (whole): bytes 4; never changes
    x: int; offset 0
struct sized
    (whole): bytes 16; may grow
    size: size_t; offset 0
    flag: bool; offset 8
"""


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("module m\n", "module n\nmodule m\n", "module n is new"),
        ("y=1", "y=1; z=2", "f is now"),
        ("0 x required", "0 x=0", "f is now"),
        ("takes near", "takes near; takes far; per sample", "b is now"),
        ("choice; required", "choice; default 'near'", "b is now"),
        ("    b:", "    c: int\n    b:", "c is new"),
        ("bytes 16; may grow", "bytes 24; may grow\n    more: int; offset 16", "more is new"),
    ],
)
def test_an_addition_is_no_break(before, after, verdict):
    additions, breaks = compare(from_text(OLD), from_text(OLD.replace(before, after)))
    assert (verdict in "\n".join(additions), breaks) == (True, [])


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("module m", "module n", "module m is gone"),
        ("    a: int; default 1\n", "", "operator op: a is gone"),
        ("default 1", "default 2", "had 'default 1', and now has 'default 2'"),
        ("1 y=1", "1 z=0; 2 y=1", "had '1 y=1'"),
        ("y=1", "y=1; z required", "now has 'z required'"),
        ("    b:", "    c: int; required\n    b:", "c is new, and it is required"),
        ("x: int; offset 0", "x: int; offset 0\n    y: int; offset 4", "never changes"),
        ("offset 8", "offset 8\n    more: bool; offset 9", "within the old size"),
        ("bytes 16", "bytes 8", "had 'bytes 16'"),
        ("operator op\n", "operator op\n    b\n", "the order of its arguments"),
    ],
)
def test_a_removal_or_a_change_is_a_break(before, after, verdict):
    (found,) = compare(from_text(OLD), from_text(OLD.replace(before, after))).breaks
    assert verdict in found
