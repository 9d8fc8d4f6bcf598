"""`cloud check` finds what is amiss in a project, and its commands mend that."""

import pytest

from support import fails, run, run_json
from support.cloud_jobs import mend_project, place


def check(gce, *options):
    return ["cloud", "check", *place(gce), *options]


def test_a_sound_project_passes_and_nothing_is_changed(gce):
    result = run_json(*check(gce, "--vms", 8, "--zone", gce.zones[2]))
    assert result["ok"]
    names = ["api", "permissions", "policies", "quota", "firewall", "machine", "image", "price"]
    assert [(it["name"], it["state"]) for it in result["checks"]] == [(it, "ok") for it in names]
    verbs = {call.name.rpartition(".")[2] for call in gce.calls}
    assert all(verb.startswith(("get", "list", "test")) for verb in verbs)


@pytest.mark.parametrize(
    ("field", "value", "name", "saying"),
    [
        ("disabled_apis", {"compute"}, "api", "accessNotConfigured"),
        ("disabled_apis", {"cloudbilling"}, "price", "SERVICE_DISABLED"),
        ("disabled_apis", {"cloudresourcemanager"}, "permissions", "SERVICE_DISABLED"),
        ("denied", {"compute.disks.create"}, "permissions", "you lack compute.disks.create"),
        ("denied", {"compute.firewalls.list"}, "firewall", "compute.firewalls.list"),
        ("denied", {"compute.machineTypes.list"}, "price", "compute.machineTypes.list"),
        ("policies", {"requireOsLogin"}, "policies", "ignore flipfarm's key"),
        ("policies", {"vmExternalIpAccess"}, "policies", "--internal-ip"),
        ("policies", {"requireShieldedVm"}, "policies", "--secure-boot"),
        ("policies", {"disableGuestAttributesAccess"}, "policies", "host keys"),
        ("networks", set(), "network", "no network default"),
        ("firewall", [], "firewall", "lets SSH in"),
    ],
)
def test_a_fault_is_named_and_mended(gce, field, value, name, saying):
    gce.switches.sshd = False
    setattr(gce.settings, field, value.copy())
    image = ["--image", "debian-cloud/debian-12"]
    first = mend_project(gce, *image)[0]
    assert (first["name"], saying in first["detail"]) == (name, True), first
    assert run_json("cloud", "create", 1, *place(gce), *image)["cost"] > 0


@pytest.mark.parametrize(
    ("metric", "options", "need"),
    [
        ("CPUS_ALL_REGIONS", [], 4 + 16),
        ("CPUS", ["--spot"], 4 + 16),
        ("PREEMPTIBLE_CPUS", ["--spot"], 16),
        ("N2_CPUS", ["--machine-type", "n2-standard-8"], 32),
        ("IN_USE_ADDRESSES", [], 1 + 4),
        ("SSD_TOTAL_GB", ["--disk-size", 50], 10 + 200),
    ],
)
def test_a_quota_is_raised_to_just_what_is_needed(gce, metric, options, need):
    gce.switches.sshd = False
    run("cloud", "create", 1, *place(gce))
    gce.settings.quotas[metric] = need - 1
    (failure,) = mend_project(gce, "--vms", 4, *options)
    assert failure["detail"].startswith(metric)
    assert gce.settings.quotas[metric] == need
    run("cloud", "create", 4, *place(gce), *options)


def test_a_rule_that_denies_or_is_for_others_opens_nothing(gce):
    ssh, internal = gce.settings.firewall
    denial = {key: ssh[key] for key in ("network", "sourceRanges")} | {"name": "no", "priority": 9}
    for rules in [
        [ssh, denial | {"denied": [{"IPProtocol": "all"}]}],
        [ssh | {"targetTags": ["web"]}],
        [ssh | {"disabled": True}],
        [ssh | {"network": "global/networks/lab"}],
        [ssh | {"sourceRanges": ["35.235.240.0/20"]}],
    ]:
        gce.settings.firewall = [internal, *rules]
        assert [it["name"] for it in mend_project(gce)] == ["firewall"]


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        (["--image", "debian-cloud/debian-7"], "there is no projects/debian-cloud"),
        (["--image", "debian-cloud/debian-12-arm64"], "--filter=architecture=X86_64"),
        (
            ["--image", "projects/mine/global/images/farm", "--secure-boot"],
            "not support Secure Boot",
        ),
        (["--machine-type", "z9-huge-4"], "does not offer z9-huge-4"),
        (["--project", "other"], "gcloud projects list"),
        (["--zone", "us-nowhere1-a"], "us-nowhere1"),
    ],
)
def test_a_wrong_option_is_named(gce, options, saying):
    assert saying in fails(*check(gce, *options), code=1, saying="checks failed").stdout


def test_an_empty_project_is_made_ready_for_a_deployment(gce):
    project = gce.settings
    project.disabled_apis = {"compute", "cloudbilling", "cloudresourcemanager", "iam"}
    project.networks, project.firewall = set(), []
    project.denied = {"iam.serviceAccounts.actAs"}
    names = [it["name"] for it in mend_project(gce, "--deploy")]
    assert names == ["api", "account", "network", "firewall", "firewall"]
    assert list(project.prefixes.values()) == ["flipfarm-"]
    (permissions,) = project.roles.values()
    assert all(it.startswith("compute.") for it in permissions)
    assert not {"setServiceAccount", "useExternalIp", "setScheduling", "start"} & {
        it.rpartition(".")[2] for it in permissions
    }
