"""The double is driven by Google's own client, so it does not just mirror our reading of the API.

The client gets explicit credentials, a local discovery document and the loopback endpoint.
"""

import copy
import importlib.util
import subprocess
import time
import uuid
from pathlib import Path

import pytest

from support import need, wait_for
from support.sshd import make_key

pytestmark = pytest.mark.no_sanitizer

SCOPES = ["https://www.googleapis.com/auth/compute"]
ZONE = "us-central1-a"


@pytest.fixture(autouse=True)
def _need_client():
    for module in ("googleapiclient", "google_auth_httplib2"):
        need(importlib.util.find_spec(module), f"Python's {module} is not installed")


def service_account(gce, scopes=SCOPES, **changes):
    from google.oauth2.service_account import Credentials

    return Credentials.from_service_account_info(gce.oauth.service_account | changes, scopes=scopes)


def user(gce, **changes):
    from google.oauth2.credentials import Credentials

    fields = ("refresh_token", "token_uri", "client_id", "client_secret")
    return Credentials(None, **{key: gce.oauth.user[key] for key in fields} | changes)


class Client:
    def __init__(self, gce, credentials=None):
        import google_auth_httplib2
        import httplib2
        from googleapiclient import discovery

        document = copy.deepcopy(gce.schema.document)
        document.update(rootUrl=gce.root_url, servicePath="compute/v1/", baseUrl=gce.endpoint + "/")
        for resource, group in document["resources"].items():
            for name, method in group["methods"].items():
                method.setdefault("id", f"compute.{resource}.{name}")
        http = google_auth_httplib2.AuthorizedHttp(
            credentials or service_account(gce), httplib2.Http(proxy_info=None)
        )
        service = discovery.build_from_document(document, http=http)
        self.instances, self.operations = service.instances(), service.zoneOperations()
        self.place = {"project": gce.project, "zone": ZONE}

    def call(self, method, **arguments):
        return getattr(self.instances, method)(**self.place, **arguments).execute()

    def operate(self, method, **arguments):
        operation = self.call(method, **arguments)
        while operation["status"] != "DONE":
            operation = self.operations.wait(**self.place, operation=operation["name"]).execute()
        return operation

    def refusal(self, method, **arguments):
        """The error's status and text, or None if the call succeeds."""
        from googleapiclient.errors import HttpError

        try:
            self.call(method, **arguments)
        except HttpError as error:
            return error.resp.status, error.content.decode()
        return None


def instance(name="one", **fields):
    image = "projects/debian-cloud/global/images/family/debian-12"
    return {
        "name": name,
        "machineType": f"zones/{ZONE}/machineTypes/e2-small",
        "disks": [{"boot": True, "initializeParams": {"sourceImage": image}}],
        "networkInterfaces": [{"accessConfigs": [{"type": "ONE_TO_ONE_NAT"}]}],
        **fields,
    }


def metadata(values):
    return {"items": [{"key": key, "value": value} for key, value in values.items()]}


def address(resource):
    return resource["networkInterfaces"][0]["accessConfigs"][0].get("natIP")


def test_a_vm_lives_and_takes_ssh_only_from_its_user(gce):
    def ssh(login):
        options = ["UserKnownHostsFile=known", "StrictHostKeyChecking=yes", "IdentitiesOnly=yes"]
        command = ["ssh", "-F", "none", "-i", "key", "-p", str(gce.ssh_port), "-oBatchMode=yes"]
        command += [*(f"-o{option}" for option in options), f"{login}@{first}", "pwd"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    client = Client(gce)
    gce.switches.host_key_delay = 3600
    values = {"ssh-keys": "ada:" + make_key(Path("key"))}
    body = instance(metadata=metadata(values | {"enable-guest-attributes": "TRUE"}))
    assert "error" not in client.operate("insert", body=body)
    first = address(client.call("get", instance="one"))

    query = {"instance": "one", "queryPath": "hostkeys/"}
    assert client.refusal("getGuestAttributes", **query)[0] == 404
    gce.compute.publish_key(gce.vms[0])
    (key,) = client.call("getGuestAttributes", **query)["queryValue"]["items"]
    Path("known").write_text(f"[{first}]:{gce.ssh_port} {key['key']} {key['value']}\n")
    result = ssh("ada")
    assert result.stdout == f"{gce.vms[0].guest.home}\n", result.stderr
    assert "Permission denied" in ssh("root").stderr

    client.operate("stop", instance="one")
    stopped = client.call("get", instance="one")
    assert (stopped["status"], address(stopped)) == ("TERMINATED", None)
    assert "refused" in ssh("ada").stderr
    client.operate("start", instance="one")
    assert address(client.call("get", instance="one")) not in (first, None)
    client.operate("delete", instance="one")
    assert client.refusal("get", instance="one")[0] == 404
    assert "items" not in client.call("list")


def test_lists_are_filtered_and_paged(gce):
    gce.switches.sshd = False
    for number in range(7):
        gce.add_foreign_vm(f"vm-{number}", {"team": "red" if number != 3 else "blue"})
    client = Client(gce)
    request, pages = client.instances.list(**client.place, filter="labels.team = red"), []
    while request:
        page = request.execute()
        pages.append([item["name"] for item in page["items"]])
        request = client.instances.list_next(request, page)
    assert pages == [["vm-0", "vm-1"], ["vm-2", "vm-4"], ["vm-5", "vm-6"]]
    found = client.call("list", filter='(labels.team:*) AND (labels.team != "red")')
    assert [item["name"] for item in found["items"]] == ["vm-3"]


def test_a_request_id_makes_an_insert_safe_to_repeat(gce):
    client, request_id = Client(gce), str(uuid.uuid4())
    gce.switches.lost_replies = 1
    request = client.instances.insert(**client.place, body=instance(), requestId=request_id)
    request._sleep = lambda seconds: None
    assert request.execute(num_retries=2)["clientOperationId"] == request_id
    assert (len(gce.calls_of("instances.insert")), len(gce.vms)) == (2, 1)
    assert client.refusal("insert", body=instance(), requestId=str(uuid.uuid4()))[0] == 409


def test_operations_finish_late_or_with_errors(gce):
    client = Client(gce)
    gce.switches.operation_delay, gce.switches.stocked_out = 0.5, [ZONE]
    (error,) = client.operate("insert", body=instance())["error"]["errors"]
    assert error["code"] == "ZONE_RESOURCE_POOL_EXHAUSTED"
    gce.switches.operation_delay, gce.switches.quota = 0, 0
    (error,) = client.operate("insert", body=instance())["error"]["errors"]
    assert error["code"] == "QUOTA_EXCEEDED"
    assert gce.vms == []


@pytest.mark.parametrize(("action", "left"), [("DELETE", []), ("STOP", ["TERMINATED"])])
def test_preemption_follows_the_termination_action(gce, action, left):
    scheduling = {"provisioningModel": "SPOT", "instanceTerminationAction": action}
    Client(gce).call("insert", body=instance(scheduling=scheduling))
    wait_for(lambda: gce.running, "the VM")
    gce.preempt()
    assert [item["status"] for item in Client(gce).call("list").get("items", [])] == left


@pytest.mark.parametrize("credentials", [service_account, user])
def test_an_expired_token_is_refreshed(gce, credentials):
    client = Client(gce, credentials(gce))
    client.call("list")
    gce.oauth.expire_tokens()
    client.call("list")
    assert (len(gce.oauth.grants), len(gce.calls)) == (2, 3)


def test_wrong_credentials_get_no_token(gce, monkeypatch):
    from google.auth.exceptions import RefreshError

    from support.gce_double.oauth import private_key_text

    def refused(credentials, saying):
        with pytest.raises(RefreshError, match=saying):
            Client(gce, credentials).call("list")

    refused(service_account(gce, private_key=private_key_text("other")), "Signature")
    refused(service_account(gce, client_email="other@iam.example"), "account not found")
    refused(service_account(gce, scopes=["email"]), "invalid_scope")
    refused(user(gce, refresh_token="old"), "revoked")
    refused(user(gce, client_secret="other"), "invalid_client")
    monkeypatch.setattr("support.gce_double.oauth.CLOCK_SKEW", -time.time())
    refused(service_account(gce), "iat and exp")
    assert gce.calls == []


def test_requests_that_break_the_rules_are_refused_and_recorded(gce):
    client = Client(gce)
    cases = {
        "lables is not a field": {"lables": {}},
        "breaks its pattern": {"name": "One"},
        "'Farm' breaks its pattern": {"tags": {"items": ["farm", "Farm"]}},
        "status is output only": {"status": "RUNNING"},
        "not one of": {"scheduling": {"provisioningModel": "spot"}},
        "not of type string": {"scheduling": {"maxRunDuration": {"seconds": 60}}},
        "not an int64": {"scheduling": {"maxRunDuration": {"seconds": "1h"}}},
        "30 seconds to 120 days": {"scheduling": {"maxRunDuration": {"seconds": "29"}}},
        "value is required": {"metadata": {"items": [{"key": "a"}]}},
        "bad label": {"labels": {"team": "Red"}},
        "machineType is not in": {"machineType": "e2-small"},
    }
    for saying, fields in cases.items():
        status, text = client.refusal("insert", body=instance(**fields))
        assert status == 400
        assert saying in text
    assert "UUID" in client.refusal("insert", body=instance(), requestId="1")[1]
    assert "filter" in client.refusal("list", filter="labels.team == red")[1]
    assert (len(gce.violations), gce.vms) == (len(cases) + 2, [])
    gce.violations.clear()
