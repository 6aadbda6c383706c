"""scripts/notices.py, on small wheels and conda environments that are made here."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "notices.py"
NOTICES = "stoker-1.dist-info/licenses/third-party"
PACKAGES = {
    "xxhash": "BSD-2-Clause",
    "libpic": "IJG AND Zlib",
    "libidle": "GPL-3.0",
}


def notices(*arguments):
    return subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True)


def make_wheel(folder, packages, bundled=("libpic",), text="Keep this notice."):
    (folder / "conda-meta").mkdir()
    for name, licence in packages.items():
        (texts := folder / name / "info/licenses").mkdir(parents=True)
        (texts / "COPYING").write_text(text)
        record = {"name": name, "version": "2", "license": licence, "files": [f"lib/{name}.so.2"]}
        record["extracted_package_dir"] = str(folder / name)
        (folder / f"conda-meta/{name}.json").write_text(json.dumps(record))
    (folder / "unpacked/stoker-1.dist-info").mkdir(parents=True)
    (folder / "unpacked/stoker.libs").mkdir()
    for name in bundled:
        (folder / f"unpacked/stoker.libs/{name}-0123abcd.so.2").write_text("code")
    assert notices("add", folder / "unpacked", folder).returncode == 0
    name = "stoker-1-cp311-abi3-linux_x86_64"
    return Path(shutil.make_archive(folder / name, "zip", folder / "unpacked"))


def refusal(wheel):
    done = notices("check", wheel)
    assert done.returncode == 1
    return done.stderr


def test_bundled_and_inlined_code_gets_its_notice(tmp_path):
    wheel = make_wheel(tmp_path, PACKAGES)
    assert notices("check", wheel).returncode == 0
    with zipfile.ZipFile(wheel) as files:
        for name in ["libpic", "xxhash"]:
            assert files.read(f"{NOTICES}/{name}/COPYING") == b"Keep this notice."
        assert not any("libidle" in name for name in files.namelist())


def test_a_library_from_elsewhere_is_refused(tmp_path):
    wheel = make_wheel(tmp_path, PACKAGES, bundled=["libpic", "libjbig"])
    assert "libjbig-0123abcd.so.2 has no licence notice" in refusal(wheel)


def test_an_empty_notice_is_none(tmp_path):
    assert "libpic has no licence notice" in refusal(make_wheel(tmp_path, PACKAGES, text=""))


def test_inlined_code_needs_a_notice(tmp_path):
    wheel = make_wheel(tmp_path, {"libpic": "IJG"})
    assert "xxhash has no licence notice" in refusal(wheel)


@pytest.mark.parametrize("licence", ["GPL-2.0-or-later", "MIT AND LGPL-2.1-only", "MPL-2.0", ""])
def test_copyleft_and_unknown_licences_are_refused(tmp_path, licence):
    wheel = make_wheel(tmp_path, {**PACKAGES, "libpic": licence})
    assert f"libpic is under {licence}, which" in refusal(wheel)
