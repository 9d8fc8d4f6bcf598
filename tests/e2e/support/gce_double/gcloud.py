"""Does to the double's project what the commands that `cloud check` prints would do to a real one.

A shell reads each line first, with a function in the place of gcloud.
"""

import json
import re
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
    command, last = " ".join(words[:-1]), words[-1]
    if words[0] in ("iam", "projects"):
        _obey_iam(project, command, last, flags)
    elif words[:2] == ["services", "enable"]:
        project.disabled_apis -= {api.removesuffix(".googleapis.com") for api in words[2:]}
    elif command == "resource-manager org-policies disable-enforce":
        project.policies.remove(last.removeprefix("compute."))
    elif command == "resource-manager org-policies set-policy":
        policy = json.loads(Path(last).read_text())
        assert policy["listPolicy"] == {"allValues": "ALLOW"}
        project.policies.remove(policy["constraint"].removeprefix("constraints/compute."))
    elif words == ["beta", "quotas", "preferences", "create"]:
        metric, _, scope = flags["quota-id"].partition("-per-")
        assert (scope == "project-region") == ("dimensions" in flags)
        project.quotas[metric.replace("-", "_")] = int(flags["preferred-value"])
    elif command == "compute networks create":
        project.networks.add(last)
    else:
        assert command == "compute firewall-rules create", line
        project.firewall.append(_firewall_rule(last, flags))


def _obey_iam(project, command, name, flags):
    if command == "iam service-accounts create":
        project.accounts[f"{name}@{project.name}.iam.gserviceaccount.com"] = []
    elif command == "iam roles create":
        project.roles[f"projects/{project.name}/roles/{name}"] = flags["permissions"].split(",")
    elif command == "iam service-accounts add-iam-policy-binding":
        assert (name in project.accounts, flags["role"]) == (True, "roles/iam.serviceAccountUser")
        project.denied.discard(ACT_AS)
    elif flags["role"] in project.roles:
        account = flags["member"].removeprefix("serviceAccount:")
        project.accounts[account].append(flags["role"])
        project.prefixes[account] = re.search(r'startsWith\("(.*)"\)', flags["condition"])[1]
    else:
        assert flags["role"] == "roles/compute.instanceAdmin.v1", command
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
