"""The code in the README and docs/ runs. tests/training has the blocks that need a framework."""

import re
import shutil

import pytest
from manual import PAGES, ROOT, RUNNERS, blocks_of, run_page
from manual_data import write_data

WITH_CODE = [page for page in PAGES if blocks_of(page)]
each_page = pytest.mark.parametrize("page", WITH_CODE, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return write_data(tmp_path_factory.mktemp("manual"))


@each_page
def test_the_examples_run(page, data, tmp_path):
    run_page(page, shutil.copytree(data, tmp_path / "work"), STOKER_DEVICE="sim")


@each_page
def test_no_block_escapes(page):
    blocks = blocks_of(page)
    assert page.read_text().count("```") == 2 * len(blocks)
    assert {block.language for block in blocks} <= set(RUNNERS)


def test_these_are_all_that_are_excused():
    excused = [(page.name, x.excuse) for page in PAGES for x in blocks_of(page) if x.excuse]
    assert excused == [
        ("remote_data.md", "it needs a bucket"),
        ("training.md", "it starts a Ray cluster"),
    ]


def test_chores_name_targets_and_scripts_that_exist():
    chores = "".join(x.code for page in PAGES for x in blocks_of(page) if x.is_chore)
    targets = re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.MULTILINE)
    assert {"test"} <= set(re.findall(r"^make ([\w-]+)", chores, re.MULTILINE)) <= set(targets)
    scripts = re.findall(r"scripts/\S+\.py", chores)
    scripts += [f"{x.replace('.', '/')}.py" for x in re.findall(r"-m (bench\S+)", chores)]
    assert [x for x in scripts if not (ROOT / x).exists()] == []


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "1 / 0"),
        ("pycon", ">>> 1 + 1\n3"),
        ("sh", "false\ntrue"),
        ("c", "int f(void) { return missing; }"),
        ("json", "{"),
    ],
)
def test_a_wrong_example_fails(language, code, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"# Title\n\n```{language}\n{code}\n```\n")
    with pytest.raises(AssertionError, match=r"page\.md:3"):
        run_page(page, tmp_path)
