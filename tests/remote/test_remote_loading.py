"""How the library comes by libstoker_remote.so, seen from a C program."""

import os
import shutil
import subprocess

import pytest
from plugin_building import build, run
from services import PACKAGE

from stoker import sysconfig

PROGRAM = """
#include <stdio.h>
#include <stoker/stoker.h>

int main(int argc, char **argv)
{
    const stk_node_spec reader = {
        .size = sizeof reader, .op = "readers.file", .args = STK_ARGS(STK_TEXT("files", argv[1]))};
    const stk_options options = {.size = sizeof options, .batch_size = 1};
    stk_graph *graph;
    stk_port files;
    stk_pipeline *pipeline;
    stk_batch *batch;

    if (stk_graph_create(&graph) || stk_graph_add(graph, &reader, &files) ||
        stk_graph_add_output(graph, files) || stk_pipeline_create(graph, &options, &pipeline) ||
        stk_pipeline_run(pipeline, &batch)) {
        fputs(stk_last_error(), stdout);
        return 1;
    }
    fwrite(stk_batch_data(batch), 1, stk_batch_bytes(batch), stdout);
    stk_batch_release(batch);
    stk_pipeline_destroy(pipeline);
    return 0;
}
"""

SERVICE = """
#include <stoker/plugin.h>
#include <stoker/storage.h>

static stk_status answer(void *context, stk_request *request)
{
    STK_TRY(request->begin(request, &(stk_file_info){.size = 4}, true));
    return request->kind == STK_REQUEST_READ ? request->receive(request, "mine", 4) : STK_OK;
}

static const stk_storage mine = {.size = sizeof mine, .scheme = "s3", .request = answer};
STK_REGISTER_STORAGE(mine);
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("program") / "show"
    path.with_suffix(".c").write_text(PROGRAM)
    flags = [*sysconfig.get_compile_flags(), f"-L{PACKAGE}", "-lstoker"]
    run("cc", path.with_suffix(".c"), *flags, f"-Wl,-rpath-link,{PACKAGE}", "-o", path)

    def show(name, folder=PACKAGE, **variables):
        variables |= {**os.environ, "LD_LIBRARY_PATH": str(folder)}
        return subprocess.run([path, name], env=variables, capture_output=True, text=True).stdout

    return show


def test_a_c_program_reads_addresses(server, program):
    server.objects["a"] = b"remote"
    assert program(server.http("a")) == program(server.s3("a")) == "remote"


def test_a_plug_in_may_take_one_scheme_over(server, program, tmp_path):
    server.objects["a"] = b"remote"
    build(tmp_path / "acme/ops/mine.so", SERVICE)
    assert program(server.s3("a"), STOKER_PLUGIN_PATH=str(tmp_path)) == "mine"
    assert program(server.http("a"), STOKER_PLUGIN_PATH=str(tmp_path)) == "remote"


def test_what_is_missing_is_named(server, program, tmp_path):
    assert "libcurl" not in run("ldd", PACKAGE / "libstoker.so.0")
    shutil.copy(PACKAGE / "libstoker.so.0", tmp_path)
    assert "build Stoker again with libcurl" in program(server.s3("a"), tmp_path)
    module = (PACKAGE / "libstoker_remote.so").read_bytes()
    (tmp_path / "libstoker_remote.so").write_bytes(module.replace(b"libcurl.so", b"libgone.so"))
    assert "install libcurl 7.68 or later" in program(server.s3("a"), tmp_path)
