"""The kinds of credentials. Each file here names the double as its token endpoint."""

import json
import os
import shutil
from pathlib import Path

import pytest

from support import fails, run
from support.cloud_jobs import ENDLESS, own_vms, wait_for_progress


def listing(gce, *options):
    return ["cloud", "list", "--project", gce.project, "--zone", gce.zones[0], *options]


def check_no_secret(gce, result):
    assert not [secret for secret in gce.oauth.secrets() if secret in result.stdout + result.stderr]


def test_a_service_account_signs_for_its_token(gce):
    check_no_secret(gce, run(*listing(gce)))
    assert gce.oauth.grants == ["urn:ietf:params:oauth:grant-type:jwt-bearer"]
    assert "x-goog-user-project" not in gce.last_headers


def test_the_option_beats_the_environment(gce):
    gce.user_file.write_text("\ufeff" + gce.user_file.read_text().replace("\n", "\r\n"))
    check_no_secret(gce, run(*listing(gce, "--credentials", gce.user_file)))
    assert gce.oauth.grants == ["refresh_token"]
    assert gce.last_headers["x-goog-user-project"] == gce.project


def test_the_file_of_gcloud_is_the_last_choice(gce, monkeypatch):
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS")
    fails(*listing(gce), saying=["--credentials", "gcloud"])
    folder = Path(os.environ["CLOUDSDK_CONFIG"])
    folder.mkdir()
    shutil.copy(gce.user_file, folder / "application_default_credentials.json")
    run(*listing(gce, "--encoding", "utf-16"))  # which is not for a file that gcloud wrote
    assert gce.oauth.grants == ["refresh_token"]


def test_a_token_command_is_run_again_when_its_token_is_refused(gce):
    Path("tokens").write_text(f"ya29.stale\n{gce.oauth.issue()}\n")
    command = "sh -c 'head -n 1 tokens; sed -i 1d tokens'"
    check_no_secret(gce, run(*listing(gce, "--token-command", command)))
    assert (gce.oauth.grants, len(gce.calls)) == ([], 2)


def test_what_a_failed_token_command_printed_is_not_shown(gce):
    Path("token").write_text(gce.oauth.issue())
    command = "sh -c 'cat token; exit 3'"
    check_no_secret(gce, fails(*listing(gce, "--token-command", command), saying="code 3"))
    assert gce.calls == []


def test_a_refused_token_is_replaced_but_not_for_ever(gce):
    gce.refuse("instances.list", 401, "authError")
    run(*listing(gce))
    assert len(gce.oauth.grants) == 2
    gce.oauth.lifetime = 0
    check_no_secret(gce, fails(*listing(gce), code=1, saying="authentication"))


def test_a_revoked_key_or_login_is_explained(gce):
    from support.gce_double.oauth import private_key_text

    account = gce.oauth.service_account | {"private_key": private_key_text("other")}
    user = gce.oauth.user | {"refresh_token": "old"}
    for content, saying in (account, "Invalid JWT Signature"), (user, "expired or revoked"):
        Path("file.json").write_text(json.dumps(content))
        result = fails(*listing(gce, "--credentials", "file.json"), code=1, saying=saying)
        check_no_secret(gce, result)
    assert gce.calls == []


@pytest.mark.parametrize(
    ("change", "saying"),
    [
        ({"type": "external_account"}, "external_account"),
        ({"private_key": "nonsense"}, "key"),
        ({"client_email": None}, "client_email"),
    ],
)
def test_a_bad_file_is_named(gce, change, saying):
    Path("file.json").write_text(json.dumps(gce.oauth.service_account | change))
    result = fails(*listing(gce, "--credentials", "file.json"), saying=["file.json", saying])
    check_no_secret(gce, result)


def test_a_file_in_another_encoding(gce):
    Path("file.json").write_text(gce.service_account_file.read_text(), encoding="utf-16")
    fails(*listing(gce, "--credentials", "file.json"), saying="--encoding")
    run(*listing(gce, "--credentials", "file.json", "--encoding", "utf-16"))


def test_a_cut_file_is_not_quoted(gce):
    Path("file.json").write_text(gce.service_account_file.read_text()[:900])
    check_no_secret(gce, fails(*listing(gce, "--credentials", "file.json"), saying="file.json"))


def test_the_endpoint_option_beats_the_environment(gce, monkeypatch):
    monkeypatch.setenv("FLIPFARM_GCE_ENDPOINT", gce.root_url + "wrong/compute/v1")
    run(*listing(gce, "--endpoint", gce.endpoint))
    assert len(gce.calls) == 1


def test_a_running_command_takes_up_a_new_login(gce, start):
    program = start(*ENDLESS, *own_vms(gce, 1), "--spot", "--credentials", gce.user_file)
    wait_for_progress(program)
    gce.oauth.user["refresh_token"] = "1//" + "new" * 20
    gce.oauth.expire_tokens()
    gce.preempt()
    program.wait_for(lambda: "application-default login" in program.stderr, "the advice")
    assert gce.vms == []
    gce.user_file.write_text(json.dumps(gce.oauth.user))
    program.wait_for(lambda: gce.running, "a new VM")
    wait_for_progress(program)
    program.interrupt()
    assert gce.vms == []


def test_only_the_attached_account_asks_a_metadata_server(gce, monkeypatch):
    run(*listing(gce))
    monkeypatch.delenv("GOOGLE_APPLICATION_CREDENTIALS")
    fails(*listing(gce, "--metadata-server", gce.root_url), saying="no Google credentials")
    assert gce.metadata_requests == 0

    fails(*listing(gce, "--attached-account"), code=1, saying="needs a VM that has a service")
    gce.settings.roles, gce.settings.accounts = {"r": ["compute.instances.list"]}, {"m@x": ["r"]}
    scopes = ["https://www.googleapis.com/auth/compute"]
    gce.add_foreign_vm("here", {}).body["serviceAccounts"] = [{"email": "m@x", "scopes": scopes}]
    monkeypatch.setenv("FLIPFARM_METADATA_SERVER", gce.root_url + "wrong")
    result = run(*listing(gce, "--attached-account", "--metadata-server", gce.root_url))
    check_no_secret(gce, result)
    assert gce.metadata_requests == 2
    fails(*listing(gce, "--attached-account", "--token-command", "true"), saying="only one of")
