"""Where credentials and the other settings for S3 come from, and what happens when they expire."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
from interpreter import run_script
from object_server import Fault
from services import RETRYABLE, UNAVAILABLE, content, read, stat

NAME = "s3://bucket/a"
EXPIRED = Fault(status=400, code="ExpiredToken", message="The provided token has expired.")


@pytest.fixture(autouse=True)
def one_object(server):
    server.objects["a"] = b"x"


def write(kind, text):
    variable = {"config": "AWS_CONFIG_FILE", "credentials": "AWS_SHARED_CREDENTIALS_FILE"}[kind]
    Path(os.environ[variable]).write_bytes(text if isinstance(text, bytes) else text.encode())


def keys(name, section="default"):
    return f"[{section}]\naws_access_key_id = {name}\naws_secret_access_key = hush\n"


def identity(request):
    """The access key, the region and the token."""
    found = re.search(r"Credential=(\w+)/\d+/([\w-]+)/", request.headers["Authorization"] or "")
    return found and (*found.groups(), request.headers["x-amz-security-token"])


def identity_now(server):
    assert content(NAME) == b"x"
    return identity(server.log[-1])


def accept_only(name):
    return lambda request: None if identity(request)[0] == name else EXPIRED


def test_each_change_of_a_variable_counts(server, monkeypatch):
    write("credentials", keys("plain") + keys("mine", "me") + "aws_session_token = t/+==\n")
    write("config", keys("lost", "profile me") + "region = eu-north-1\n" + keys("we", "profile us"))
    assert identity_now(server) == ("plain", "us-east-1", None)
    monkeypatch.setenv("AWS_PROFILE", "us")
    assert identity_now(server) == ("we", "us-east-1", None)
    monkeypatch.setenv("AWS_PROFILE", "me")
    assert identity_now(server) == ("mine", "eu-north-1", "t/+==")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "sa-east-1")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "given\r")
    assert "no secret key" in read(NAME).message
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "hush")
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "false")
    assert identity_now(server) == ("given", "sa-east-1", None)
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "YES")
    assert identity_now(server) is None


def test_the_files_are_in_the_home_folder(server, monkeypatch, tmp_path):
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/credentials").write_text(keys("home"))
    (tmp_path / ".aws/config").write_text("[default]\nregion = me-south-1")
    monkeypatch.delenv("AWS_SHARED_CREDENTIALS_FILE")
    monkeypatch.delenv("AWS_CONFIG_FILE")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert identity_now(server) == ("home", "me-south-1", None)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + keys("me").replace("\n", "\r\n"),
        keys("me").replace("\n", "\r"),
        keys("me").replace(" = ", ":").replace("aws_access_key_id", "AWS_ACCESS_KEY_ID"),
        "# mine\n\n" + keys("me").replace("\n", "  ; note\n"),
        keys('"me"', " default "),
        keys("\u00a0me\u00a0"),
        keys("me").replace("\n", "\n\t"),
        keys("old") + "[other]\nnote = a\n  long = one\n" + keys("me").strip(),
    ],
)
def test_files_are_read_as_people_save_them(server, text):
    write("credentials", text)
    assert identity_now(server) == ("me", "us-east-1", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (keys("me").encode("utf-16"), "save it as UTF-8"),
        ("aws_secret_access_key = hush", "line 1 of .* is not under a heading"),
        (keys("\uff21"), "access key in .* is not in ASCII"),
        ("[default]\nhush\n", "line 2 of .* is neither"),
        ("[default]\nregion = a.example/", "cannot be a region"),
    ],
)
def test_a_bad_file_is_named_and_not_quoted(server, text, cause):
    write("credentials", text)
    got = read(NAME)
    assert re.search(cause, got.message)
    assert "hush" not in got.message
    assert (got.flags, server.log) == (UNAVAILABLE, [])


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("AWS_PROFILE", "typo", "no [typo]"),
        ("AWS_ENDPOINT_URL_S3", "127.0.0.1:9", "must start with http"),
        ("AWS_REGION", "a\nb", "line break"),
    ],
)
def test_a_bad_variable_is_refused(monkeypatch, name, value, cause):
    monkeypatch.setenv(name, value)
    assert cause in read(NAME).message


@pytest.mark.parametrize(
    "text",
    [
        "[profile 'my team']\nendpoint_url = {}/\n",
        "[profile  my team]\nendpoint_url = {0}/wrong\ns3 =\n  endpoint_url = {0}\n",
        "[profile my team]\nservices = x\nendpoint_url = {0}/wrong\n"
        "[services x]\ns3 =\n  endpoint_url = {0}\nsts =\n  endpoint_url = {0}/wrong\n",
    ],
)
def test_the_endpoint_may_be_in_the_config_file(server, monkeypatch, text):
    write("config", text.format(server.endpoint))
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_PROFILE", "my team")
    monkeypatch.setenv("AWS_NO_SIGN_REQUEST", "1")
    # If the file were misread, the request would go here and not to Amazon.
    monkeypatch.setenv("https_proxy", server.endpoint)
    assert content(NAME) == b"x"


def test_expired_credentials_are_read_again(server):
    write("credentials", keys("old"))
    assert identity_now(server)[0] == "old"
    server.misbehave = accept_only("new")
    got = read(NAME)
    assert got.flags == RETRYABLE
    assert "the credentials from AWS's credentials file have expired" in got.message
    write("credentials", keys("new"))
    assert identity_now(server)[0] == "new"


@pytest.mark.parametrize("text", ["", "[default]\naws_access_key_id = new\n", keys("torn")])
def test_a_file_that_is_being_rewritten_is_waited_for(server, monkeypatch, text):
    with monkeypatch.context() as earlier:  # What worked under other settings does not count.
        earlier.setenv("AWS_NO_SIGN_REQUEST", "1")
        assert content(NAME) == b"x"
    write("credentials", keys("old"))
    assert identity_now(server)[0] == "old"
    server.misbehave = lambda request: Fault(status=403, code="AccessDenied")
    assert read(NAME).flags == 0  # These have worked, so it is the object that is forbidden.
    write("credentials", text)
    assert read(NAME).flags == RETRYABLE


def test_a_key_that_the_server_has_forgotten_is_waited_for(server):
    write("credentials", keys("old"))
    assert identity_now(server)[0] == "old"
    server.misbehave = lambda request: Fault(status=403, code="InvalidAccessKeyId")
    assert read(NAME).flags == RETRYABLE


def test_credentials_that_never_worked_are_not_waited_for(server):
    write("credentials", keys("stale"))
    server.misbehave = accept_only("new")
    assert stat(NAME).flags == UNAVAILABLE


@pytest.fixture
def process_output(tmp_path):
    """The file that the profile's credential_process prints."""
    pytest.importorskip("botocore")
    write("config", f"[default]\ncredential_process = cat {tmp_path / 'output'}\n")
    return tmp_path / "output"


def process_json(name):
    keys = {"AccessKeyId": name, "SecretAccessKey": "hush", "SessionToken": "token"}
    return json.dumps({"Version": 1, **keys})


def test_botocore_runs_a_process_again_after_a_refusal(server, process_output):
    process_output.write_text(process_json("old"))
    assert identity_now(server) == ("old", "us-east-1", "token")
    process_output.unlink()
    assert identity_now(server)[0] == "old"
    server.misbehave = accept_only("new")
    got = read(NAME)
    assert got.flags == RETRYABLE
    assert "cannot renew credentials that are expiring" in got.message
    process_output.write_text(process_json("new"))
    assert identity_now(server)[0] == "new"


def test_a_process_that_never_worked_fails_at_once(process_output):
    got = read(NAME)
    assert got.flags == UNAVAILABLE
    assert f'"{NAME}": botocore cannot get credentials' in got.message


def test_anonymous_users_wait_for_one_search(server, monkeypatch):
    session = pytest.importorskip("botocore.session")
    searches = []
    monkeypatch.setattr(session.Session, "get_credentials", lambda self: searches.append(self))
    assert identity_now(server) is None
    server.misbehave = lambda _: Fault(status=403)
    assert all("no credentials were found" in read(NAME).message for _ in range(5))
    assert len(searches) == 1


def test_a_role_needs_botocore(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    write("credentials", keys("source"))
    write("config", "[default]\nrole_arn = arn:aws:iam::1:role/a\nsource_profile = default\n")
    assert "have role_arn, which Stoker leaves to botocore" in read(NAME).message
    assert server.log == []


def test_the_program_can_end_while_threads_ask_botocore(server, process_output, tmp_path):
    process_output.write_text(process_json("me"))
    server.misbehave = lambda _: EXPIRED if len(server.log) > 8 else None
    script = """
        names = ["s3://bucket/a"] * 99
        pipe = make(lambda: fn.readers.file(files=names)[0], prefetch_queue_depth=9)
        print(bytes(pipe.run()[0].at(0)))
    """
    assert run_script(tmp_path, script) == ["b'x'"]
