import importlib
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from plugin_building import build
from running import collect

import stoker
from stoker import errors, fn, ops
from stoker.plugin_manager import load_library

HEAD = """
#include <stoker/op.h>
#include <stoker/plugin.h>
typedef struct { int64_t n; float x; } args;
static inline stk_status run(stk_workspace *ws)
{
    stk_tensor *out = stk_shape_output(ws, 0, STK_INT64, 0, NULL);
    STK_TRY(stk_allocate_output(ws, 0));
    *(int64_t *)out->data = ((const args *)stk_args(ws))->n;
    return STK_OK;
}
"""
N = "STK_PARAM(INT, args, n, .value = 7)"


def operator(name, params=N, **fields):
    tag = "".join(filter(str.isalnum, name))
    fields = {
        "size": "sizeof(stk_op)",
        "name": f'"{name}"',
        "outputs": 1,
        "params": f"params_{tag}",
        "args_size": "sizeof(args)",
        "run": "run",
    } | fields
    members = ", ".join(f".{key} = {value}" for key, value in fields.items())
    return f"""const stk_param params_{tag}[] = {{{params}, {{}}}};
        static const stk_op op_{tag} = {{{members}}};
        STK_REGISTER_OPERATOR(op_{tag});\n"""


def test_any_files_register_any_number(tmp_path):
    flags = ["-O2", "-flto", "-fvisibility=hidden", "-Wl,--gc-sections"]
    first, second = operator("many.a") + operator("many.deep.b"), operator("many.c")
    path = build(tmp_path / "many.so", HEAD + first, HEAD + second, flags=flags)
    (tmp_path / "link.so").symlink_to(path)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(load_library, [path, str(path), tmp_path / "link.so", path]))
    assert dir(fn.many).count("a") == 1
    assert collect(lambda: importlib.import_module("stoker.fn.many.deep").b(n=3))[0] == 3
    assert collect(lambda: ops.many.C()())[0] == 7


def test_a_plugin_in_cpp(tmp_path):
    source = HEAD + operator("cpp.a") + operator("cpp.b")
    load_library(build(tmp_path / "a.so", source, flags=["-std=c++20"], compiler="c++"))
    assert collect(lambda: fn.cpp.b())[0] == 7


def test_older_structs_end_in_zeros(tmp_path):
    table = """static const struct {
        size_t size; stk_param_kind kind; const char *name; size_t offset;
    } old[] = {{sizeof old[0], STK_PARAM_FLOAT, "x", 8}, {sizeof old[0], STK_PARAM_INT, "n"}, {0}};
    """
    source = operator("older.a", size="offsetof(stk_op, run_batch)", extra_streams=99)
    source = source.replace("= params_oldera", "= (const stk_param *)old")
    load_library(build(tmp_path / "older.so", HEAD + table + source))
    assert collect(lambda: fn.older.a())[0] == 0
    saved = stoker.pipeline_def(lambda: fn.older.a(n=4), batch_size=1, num_threads=1)().serialize()
    assert stoker.Pipeline.deserialize(saved).run()[0].as_array()[0] == 4


REFUSALS = {
    "'cast' is in use: Stoker has": operator("cast"),
    "'random' is in use": operator("random"),
    "'resize.more' is in use": operator("resize.more"),
    "'python_function' is in use": operator("python_function"),
    "'refused.good' is in use": operator("b", old_names='STK_WORDS("refused.good")'),
    "'a..b' cannot be a name": operator("a..b"),
    "'a.class' cannot be a name": operator("a.class"),
    "stk_op has .* newer version": operator("b", size="sizeof(stk_op) + 8"),
    "size of stk_op is not set right": operator("b", size=0),
    "needs run": operator("b", run="NULL"),
    "pack and unpack go together": operator("b", pack="run"),
    "from 2 to 0 inputs": operator("b", min_inputs=2),
    "traits .* does not know": operator("b", traits="1 << 30"),
    "extra_streams needs launch": operator("b", extra_streams=1),
    "'n': its field ends past args_size": operator("b", args_size=4),
    "stk_param has .* newer version": operator("b", "{.size = sizeof(stk_param) + 8}"),
    "'x': it has no choices": operator("b", "STK_PARAM(CHOICE, args, x)"),
    "'n' and 'x' overlap": operator("b", "STK_PARAM(INTS, args, n), STK_PARAM(FLOAT, args, x)"),
    "'seed': its name is in use": operator("b", "STK_HINT(INT, seed)"),
    "groups are more than": operator("b", "STK_GROUP(args, n, params_b)"),
    "kind 77": "static const int b; STK_REGISTER_(77, b);",
}


@pytest.mark.parametrize("reason", REFUSALS)
def test_a_refusal_registers_nothing(tmp_path, reason):
    path = build(tmp_path / "bad.so", HEAD + operator("refused.good") + REFUSALS[reason])
    with pytest.raises(errors.Error, match=f"bad.so: .*{reason}"):
        load_library(path)
    with pytest.raises(errors.UnknownNameError):
        stoker._core.describe("refused.good")


def test_what_is_no_plugin_is_refused(tmp_path):
    (tmp_path / "text.so").write_text("not a library")
    os.mkfifo(tmp_path / "pipe.so")
    needed = build(tmp_path / "needed.so", HEAD + operator("needed.a"))
    build(tmp_path / "plain.so", "int x;", flags=["-Wl,--no-as-needed", needed])
    build(tmp_path / "empty.so", HEAD, flags=["-Wl,--no-as-needed", needed])
    build(tmp_path / "future.so", "const unsigned long long stk_plugin = 99;")
    reasons = {
        "missing": "No such file",
        "text": "too short",
        "pipe": "not a regular file",
        "plain": "no plug-in",
        "empty": "registers nothing",
        "future": "ABI version 99",
    }
    for name, reason in reasons.items():
        with pytest.raises(errors.Error, match=f"{name}.so: .*{reason}"):
            load_library(tmp_path / f"{name}.so")


def test_a_name_belongs_to_the_first_plugin(tmp_path):
    load_library(build(tmp_path / "first.so", HEAD + operator("taken.a")))
    with pytest.raises(errors.UnknownNameError, match=r"second\.so: .* in use: .*first\.so has"):
        load_library(build(tmp_path / "second.so", HEAD + operator("taken.a")))


def python_with(path, code, folder):
    package = Path(stoker.__file__).parents[1]
    environment = {**os.environ, "STOKER_PLUGIN_PATH": path, "PYTHONPATH": str(package)}
    command = [sys.executable, "-c", f"import stoker; {code}"]
    return subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)


def test_the_path_is_searched_in_order(tmp_path):
    loaded = ["z/B/ops/x.so", "z/a/ops/B.so", "z/a/ops/a.so", "z/a/passes/0.so", "linked/ops/x.so"]
    skipped = ["z/a/ops/deep.so/x.so", "z/a/x.so", "z/a/ops/x.so.1", "z/x.so", "here/ops/x.so"]
    for number, name in enumerate(loaded + skipped):
        build(tmp_path / name, HEAD + operator(f"path.op{number}"))
    (tmp_path / "y").mkdir()
    (tmp_path / "y" / "vendor").symlink_to(tmp_path / "linked")
    code = "print(*(n for n, *_ in stoker._core.operators() if n.startswith('path.')))"
    done = python_with(f":{tmp_path}/z::{tmp_path}/y:", code + "; stoker.fn.path.op4", tmp_path)
    assert (done.stdout.split(), done.stderr) == ([f"path.op{i}" for i in range(5)], "")


@pytest.mark.parametrize("use", ["stoker.fn.resize", "stoker.fn.vendor"])
def test_a_refusal_on_the_path_is_an_error_at_first_use(tmp_path, use):
    build(tmp_path / "vendor" / "ops" / "plain.so", "int x;")
    done = python_with(str(tmp_path), f"print(stoker.sysconfig.get_lib_dir()); {use}", tmp_path)
    assert done.stdout
    assert f"STOKER_PLUGIN_PATH: cannot load the plug-in {tmp_path}/vendor/ops/pl" in done.stderr
    assert "cannot list" in python_with(str(tmp_path / "missing"), use, tmp_path).stderr
