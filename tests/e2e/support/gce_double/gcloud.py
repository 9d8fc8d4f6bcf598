"""Does to the double's project what the commands that `cloud check` prints would do to a real one.

A shell reads each line first, with a function in the place of gcloud.
"""

import json
import subprocess
from pathlib import Path

from .project import ACT_AS

SHELL = """
gcloud() {
    if [ "$*" = 'config get-value account' ]; then echo me@example.com; else printf '%s\\n' "$@"; fi
}
"""


def obey(project, line):
    said = subprocess.check_output(["sh", "-ec", SHELL + line], text=True).splitlines()
    flags = dict(word[2:].split("=", 1) for word in said if word.startswith("--"))
    words = [word for word in said if not word.startswith("--")]
    if not words:
        return
    assert project.name in (flags.get("project"), words[-1]), f"no project in: {line}"
    if words[0] in ("iam", "projects"):
        _obey_iam(project, words, flags)
        return
    match words:
        case ["services", "enable", *apis]:
            project.disabled_apis -= {api.removesuffix(".googleapis.com") for api in apis}
        case ["resource-manager", "org-policies", "disable-enforce", constraint]:
            project.policies.remove(constraint.removeprefix("compute."))
        case ["resource-manager", "org-policies", "set-policy", file]:
            policy = json.loads(Path(file).read_text())
            assert policy["listPolicy"] == {"allValues": "ALLOW"}
            project.policies.remove(policy["constraint"].removeprefix("constraints/compute."))
        case ["beta", "quotas", "preferences", "create"]:
            metric, _, scope = flags["quota-id"].partition("-per-")
            assert (scope == "project-region") == ("dimensions" in flags)
            project.quotas[metric.replace("-", "_")] = int(flags["preferred-value"])
        case ["compute", "networks", "create", name]:
            project.networks.add(name)
        case ["compute", "firewall-rules", "create", name]:
            project.firewall.append(_firewall_rule(name, flags))
        case _:
            raise AssertionError(f"unknown command: {line}")


def _obey_iam(project, words, flags):
    match words:
        case ["iam", "service-accounts", "create", name]:
            project.accounts[f"{name}@{project.name}.iam.gserviceaccount.com"] = []
        case ["iam", "roles", "create", name]:
            project.roles[f"projects/{project.name}/roles/{name}"] = flags["permissions"].split(",")
        case ["iam", "service-accounts", "add-iam-policy-binding", account]:
            assert account in project.accounts
            assert flags["role"] == "roles/iam.serviceAccountUser"
            project.denied.discard(ACT_AS)
        case ["projects", "add-iam-policy-binding", _] if flags["role"] in project.roles:
            project.accounts[flags["member"].removeprefix("serviceAccount:")].append(flags["role"])
        case _:
            assert flags["role"] == "roles/compute.instanceAdmin.v1", words
            project.denied = {it for it in project.denied if not it.startswith("compute.")}


def _firewall_rule(name, flags):
    ports = [it.removeprefix("tcp:") for it in flags["allow"].split(",")]
    lists = {"target-tags": "targetTags", "source-tags": "sourceTags"}
    lists["source-ranges"] = "sourceRanges"
    return {
        "name": name,
        "network": f"global/networks/{flags['network']}",
        "priority": int(flags["priority"]),
        "allowed": [{"IPProtocol": "tcp", "ports": ports}],
    } | {key: flags[flag].split(",") for flag, key in lists.items() if flag in flags}
