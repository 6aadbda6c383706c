"""The manual agrees with itself and with the source."""

import os
import re

import pytest
from interpreter import run_file
from manual import FENCED, PAGES, ROOT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    def is_sound(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in set(links(page)) if not is_sound(link)] == []


@each_page
def test_the_files_that_are_named_exist(page):
    named = re.findall(
        r"[` ]((?:bench|cli|examples|include|scripts|src|tests)/[\w/.]*\w)", prose(page)
    )
    assert [name for name in named if "NAME" not in name and not (ROOT / name).exists()] == []


def test_the_tests_that_hold_the_promises_exist():
    page = ROOT / "docs/reliability.md"
    named = re.findall(r"\[`(\w+)`\]\((\.\./tests/.+?)\)", prose(page))
    assert named
    for name, path in named:
        assert re.search(rf"^(def |TEST\(){name}\b", (page.parent / path).read_text(), re.MULTILINE)


def test_the_readme_lists_every_page():
    readme, *others = PAGES
    assert {f"docs/{page.name}" for page in others} - set(links(readme)) == set()


def test_the_variables_are_those_that_the_source_reads():
    patterns = ["src/**/*.[ch]", "cli/**/*.[ch]", "python/binding/*.c", "python/stoker/**/*.py"]
    sources = [path for pattern in patterns for path in ROOT.glob(pattern)]
    read = {name for x in sources for name in re.findall(r'"(STOKER_[A-Z0-9_]+)"', x.read_text())}
    listed = re.findall(r"^\| `(STOKER_\w+)`", prose(ROOT / "docs/environment.md"), re.MULTILINE)
    assert sorted(listed) == sorted(read)


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("generated")
    run_file("scripts/write_docs.py", folder)
    return folder


@pytest.mark.parametrize("name", ["operators.md", "dali_operators.md"])
def test_a_generated_page_is_current(name, generated):
    if "dali" in name and not os.environ.get("DALI_PYTHON"):
        pytest.skip("DALI_PYTHON is not set")
    fresh, kept = ((x / name).read_text().splitlines() for x in (generated, ROOT / "docs"))
    assert kept == fresh, "run `make docs`"
