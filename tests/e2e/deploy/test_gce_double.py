"""The double is driven by Google's own client, so it does not just mirror our reading of the API.

The client gets explicit credentials, a local discovery document and the loopback endpoint.
"""

import functools
import importlib.util
import json
import subprocess
import time
import uuid
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from support import need, wait_for
from support.sshd import make_key

pytestmark = pytest.mark.no_sanitizer

SCOPE = "https://www.googleapis.com/auth/"
SCOPES = [SCOPE + "compute"]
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


def connect(gce, name, credentials=None):
    import google_auth_httplib2
    import httplib2
    from googleapiclient import discovery

    from support.gce_double import schema

    document = schema.document(name)
    place = {"rootUrl": gce.root_url, "baseUrl": gce.root_url + document["servicePath"]}
    credentials = credentials or service_account(gce, [SCOPE + "cloud-platform"])
    http = google_auth_httplib2.AuthorizedHttp(credentials, httplib2.Http(proxy_info=None))
    # The client adds to the document that it is given.
    return discovery.build_from_document(json.dumps(document | place), http=http)


class Client:
    def __init__(self, gce, credentials=None):
        self.service = connect(gce, "compute", credentials or service_account(gce))
        self.instances, self.operations = self.service.instances(), self.service.zoneOperations()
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


def test_labels_metadata_and_a_stopped_vms_lifetime_can_be_set(gce):
    def ending_in(seconds):
        end = datetime.now(timezone.utc) + timedelta(seconds=seconds)
        return {"terminationTime": end.isoformat(), "instanceTerminationAction": "STOP"}

    gce.switches.sshd = False
    client = Client(gce)
    client.operate("insert", body=instance(scheduling=ending_in(600)))
    made = client.call("get", instance="one")
    labels = {"labels": {"a": "b"}, "labelFingerprint": made["labelFingerprint"]}
    values = metadata({"c": "d"}) | {"fingerprint": made["metadata"]["fingerprint"]}
    for method, body in ("setLabels", labels), ("setMetadata", values):
        client.operate(method, instance="one", body=body)
        assert client.refusal(method, instance="one", body=body)[0] == 412
    assert (gce.vms[0].resource["labels"], gce.vms[0].metadata) == ({"a": "b"}, {"c": "d"})

    assert "stopped" in client.refusal("setScheduling", instance="one", body=ending_in(60))[1]
    gce.violations.pop()
    client.operate("stop", instance="one")
    client.operate("setScheduling", instance="one", body=ending_in(3600))
    client.operate("start", instance="one")
    hours = (60 + 3600 + 150) / 3600  # the least, a lifetime, and the latest end
    assert gce.bill() == pytest.approx(hours * (0.5 * 0.022 + 2 * 0.003 + 0.005), rel=0.01)


def test_the_project_can_be_read(gce):
    gce.switches.sshd, gce.switches.page_size = False, 1
    client = Client(gce)
    client.operate("insert", body=instance())
    compute, project = client.service, {"project": gce.project}

    def every(resource, **place):
        request = resource.list(**place)
        while request:
            yield from (page := request.execute())["items"]
            request = resource.list_next(request, page)

    zones = client.instances.aggregatedList(**project).execute()["items"]
    assert zones[f"zones/{ZONE}"]["instances"] == client.call("list")["items"]
    small = compute.machineTypes().get(**client.place, machineType="e2-small").execute()
    assert small in every(compute.machineTypes(), **client.place)
    assert len(list(every(compute.firewalls(), **project))) == 2
    assert compute.networks().get(**project, network="default").execute()["name"] == "default"
    (quota,) = compute.projects().get(**project).execute()["quotas"]
    assert (quota["metric"], quota["usage"]) == ("CPUS_ALL_REGIONS", 2)
    region = compute.regions().get(**project, region="us-central1").execute()
    assert {"metric": "IN_USE_ADDRESSES", "limit": 5000, "usage": 1} in region["quotas"]
    arm = compute.images().getFromFamily(project="debian-cloud", family="debian-12-arm64")
    assert arm.execute()["architecture"] == "ARM64"
    assert compute.images().get(project="mine", image="farm").execute()["guestOsFeatures"] == []


def test_prices_permissions_and_policies_can_be_read(gce):
    from googleapiclient.errors import HttpError

    skus, parent = connect(gce, "cloudbilling").services().skus(), "services/6F81-5844-456A"
    request, names = skus.list(parent=parent), []
    while request:
        page = request.execute()
        names += [it["description"] for it in page["skus"]]
        request = skus.list_next(request, page)
    assert "Spot Preemptible C4A Arm Instance Core running in Netherlands" in names[100:]
    narrow = connect(gce, "cloudbilling", service_account(gce)).services().skus()
    with pytest.raises(HttpError, match="scopes"):
        narrow.list(parent=parent).execute()

    gce.settings.denied, gce.settings.policies = {"a.b.c"}, {"requireOsLogin"}
    gce.settings.accounts = {"m@example.com": ["roles/r"]}
    projects = connect(gce, "cloudresourcemanager").projects()
    asked = {"permissions": ["a.b.c", "d.e.f"]}
    held = projects.testIamPermissions(resource=gce.project, body=asked).execute()
    assert held == {"permissions": ["d.e.f"]}
    (binding,) = projects.getIamPolicy(resource=gce.project, body={}).execute()["bindings"]
    assert binding == {"role": "roles/r", "members": ["serviceAccount:m@example.com"]}
    name, body = f"projects/{gce.project}", {"constraint": "constraints/compute.requireOsLogin"}
    policy = projects.getEffectiveOrgPolicy(resource=name, body=body).execute()
    assert policy["booleanPolicy"] == {"enforced": True}
    accounts = connect(gce, "iam").projects().serviceAccounts()
    account = f"{name}/serviceAccounts/m@example.com"
    assert accounts.testIamPermissions(resource=account, body=asked).execute() == held


def test_an_attached_account_has_only_its_role(gce, monkeypatch):
    from google.auth.compute_engine import Credentials, _metadata

    # The client's own address of the metadata server is a default argument.
    root = gce.root_url + "computeMetadata/v1/"
    monkeypatch.setattr(_metadata, "get", functools.partial(_metadata.get, root=root))
    gce.switches.sshd = False
    gce.settings.roles, gce.settings.accounts = {"r": ["compute.instances.list"]}, {"m@x": ["r"]}
    body = instance(serviceAccounts=[{"email": "m@x", "scopes": SCOPES}])
    assert "error" not in Client(gce).operate("insert", body=body)
    attached = Client(gce, Credentials())
    assert len(attached.call("list")["items"]) == 1
    assert attached.refusal("delete", instance="one")[0] == 403
    assert gce.metadata_requests > 0


def test_policies_quotas_and_limits_are_enforced(gce):
    client = Client(gce)
    body = instance(
        metadata=metadata({"enable-oslogin": "FALSE", "enable-guest-attributes": "TRUE"})
    )
    for policy in "requireOsLogin", "vmExternalIpAccess", "requireShieldedVm":
        gce.settings.policies = {policy}
        status, text = client.refusal("insert", body=body)
        assert (status, policy in text) == (412, True)
    gce.settings.policies = set()
    arm = body | {"machineType": f"zones/{ZONE}/machineTypes/t2a-standard-2"}
    assert "architecture" in client.refusal("insert", body=arm)[1]
    for metric in "CPUS", "CPUS_ALL_REGIONS", "IN_USE_ADDRESSES":
        gce.settings.quotas[metric] = 0
        (error,) = client.operate("insert", body=body)["error"]["errors"]
        assert f"'{metric}'" in error["message"]
        gce.settings.quotas[metric] = 2
    client.operate("insert", body=body)
    wait_for(lambda: gce.vms[0].published_key, "the host key")
    answers = [client.refusal("getGuestAttributes", instance="one") for _ in range(11)]
    assert [it and it[0] for it in answers] == [None] * 10 + [403]
    gce.compute.throttled.clear()
