"""What a project has beside its VMs: APIs, accounts, policies, quotas, networks and images."""

import re
from collections import Counter
from dataclasses import dataclass, field

from . import billing
from .errors import ApiError, not_found, operation_error

PERMISSIONS = {
    "instances.insert": ["instances.create", "disks.create", "subnetworks.use"],
    "zoneOperations.wait": ["zoneOperations.get"],
    "instances.aggregatedList": ["instances.list"],
    "images.get": [],
    "images.getFromFamily": [],
}
IMAGES = {
    "debian-cloud/debian-12": ("X86_64", True),
    "debian-cloud/debian-12-arm64": ("ARM64", True),
    "mine/farm": ("X86_64", False),
}
ACT_AS = "iam.serviceAccounts.actAs"


def _rule(name, ports, **sources):
    allowed = [{"IPProtocol": "tcp", "ports": [ports]}]
    return {"name": name, "network": "global/networks/default", "allowed": allowed, **sources}


def _default_firewall():
    return [
        _rule("default-allow-ssh", "22", sourceRanges=["0.0.0.0/0"], priority=65534),
        _rule("default-allow-internal", "0-65535", sourceRanges=["10.128.0.0/9"], priority=65534),
    ]


def _usual_quotas():
    metrics = ["CPUS", "CPUS_ALL_REGIONS", "N2_CPUS", "T2A_CPUS", "IN_USE_ADDRESSES"]
    return dict.fromkeys([*metrics, "INSTANCES", "SSD_TOTAL_GB"], 5000) | {"PREEMPTIBLE_CPUS": 0}


@dataclass
class Project:
    """Change the fields at any time."""

    name: str
    disabled_apis: set = field(default_factory=set)
    # The permissions that the user lacks. An attached account has only those of its roles.
    denied: set = field(default_factory=set)
    roles: dict = field(default_factory=dict)
    accounts: dict = field(default_factory=dict)
    # By account: what the names of the VMs that it may touch start with.
    prefixes: dict = field(default_factory=dict)
    # Such as "requireOsLogin".
    policies: set = field(default_factory=set)
    quotas: dict = field(default_factory=_usual_quotas)
    networks: set = field(default_factory=lambda: {"default", "lab"})
    firewall: list = field(default_factory=_default_firewall)

    def holds(self, account, permission):
        """`account` is None for the user."""
        if account is None:
            return permission not in self.denied
        return any(permission in self.roles[role] for role in self.accounts[account])

    def authorize(self, account, service, call):
        if service in self.disabled_apis:
            message = f"The {service} API has not been used in this project or it is disabled."
            if service == "compute":
                raise ApiError(403, "accessNotConfigured", message)
            raise ApiError(403, "SERVICE_DISABLED", message, in_details=True)
        prefix = self.prefixes.get(account, "")
        name = call.parameters.get("instance") or (call.body or {}).get("name", prefix)
        for permission in self._needs(call) if service == "compute" else []:
            if not (self.holds(account, f"compute.{permission}") and name.startswith(prefix)):
                raise ApiError(403, "forbidden", f"Required 'compute.{permission}' permission")

    def _needs(self, call):
        needs = list(PERMISSIONS.get(call.name, [call.name]))
        if call.name == "instances.insert":
            fields = ["labels", "metadata", "tags", "serviceAccounts"]
            setters = ["setLabels", "setMetadata", "setTags", "setServiceAccount"]
            pairs = zip(fields, setters)
            needs += [f"instances.{setter}" for name, setter in pairs if call.body.get(name)]
            if any(it.get("accessConfigs") for it in call.body.get("networkInterfaces", [])):
                needs.append("subnetworks.useExternalIp")
        return needs

    def check_policies(self, vm):
        secure = vm.body.get("shieldedInstanceConfig", {}).get("enableSecureBoot")
        broken = {
            "requireOsLogin": vm.metadata.get("enable-oslogin", "").upper() == "FALSE",
            "vmExternalIpAccess": vm.has_address,
            "requireShieldedVm": not secure,
        }
        for policy in sorted(self.policies):
            if broken.get(policy):
                raise self.violation(policy)

    def violation(self, policy):
        message = f"Constraint constraints/compute.{policy} violated for project {self.name}."
        return ApiError(412, "conditionNotMet", message)

    def check_image(self, vm):
        image = self.image(*re.findall(r"(?:projects/([^/]+)/)?global/.*/(.+)", vm.image)[0])
        if (image["architecture"] == "ARM64") != billing.is_arm(vm.machine_type):
            raise ApiError(400, "badRequest", "The image's architecture is not the machine's.")
        if vm.body.get("shieldedInstanceConfig") and not image["guestOsFeatures"]:
            raise ApiError(400, "badRequest", "Shielded VM Config needs a UEFI-compatible disk.")

    def image(self, project, name):
        if (key := f"{project or self.name}/{name}") not in IMAGES:
            raise not_found(key)
        architecture, uefi = IMAGES[key]
        features = [{"type": "UEFI_COMPATIBLE"}] * uefi
        fields = {"architecture": architecture, "guestOsFeatures": features, "diskSizeGb": "10"}
        return {"kind": "compute#image", "name": name, **fields}

    def account_failure(self, account, vm):
        """That of an operation which attaches an account, or None."""
        for attached in vm.body.get("serviceAccounts", []):
            if attached["email"] not in self.accounts or not self.holds(account, ACT_AS):
                message = f"The user does not have access to service account '{attached['email']}'."
                return operation_error(400, "SERVICE_ACCOUNT_ACCESS_DENIED", message)
        return None

    def usage(self, vms, region):
        used = Counter()
        for vm in vms:
            cores = billing.MACHINE_TYPES[vm.machine_type][0] * (vm.status != "TERMINATED")
            used["CPUS_ALL_REGIONS"] += cores
            if vm.region != region:
                continue
            series = vm.machine_type.partition("-")[0].upper()
            own = "CPUS" if series == "E2" else f"{series}_CPUS"
            spot = vm.is_spot and self.quotas["PREEMPTIBLE_CPUS"]
            used["PREEMPTIBLE_CPUS" if spot else own] += cores
            used["INSTANCES"] += 1
            used["IN_USE_ADDRESSES"] += vm.has_address and cores > 0
            used["SSD_TOTAL_GB"] += vm.disk_size * (vm.disk_type == "pd-balanced")
        return used

    def quota_failure(self, vms, region):
        for metric, used in self.usage(vms, region).items():
            if used > (limit := self.quotas.get(metric, used)):
                where = "globally" if metric == "CPUS_ALL_REGIONS" else f"in region {region}"
                message = f"Quota '{metric}' exceeded.  Limit: {limit}.0 {where}."
                return operation_error(403, "QUOTA_EXCEEDED", message)
        return None

    def list_quotas(self, vms, region):
        """The project's own, if `region` is None."""
        used = self.usage(vms, region)
        return [
            {"metric": metric, "limit": limit, "usage": used[metric]}
            for metric, limit in self.quotas.items()
            if (metric == "CPUS_ALL_REGIONS") == (region is None)
        ]

    def answer(self, account, call):
        """The methods of Resource Manager and IAM."""
        *_, kind, name = ["projects", *call.parameters["resource"].split("/")]
        if name not in (self.accounts if kind == "serviceAccounts" else [self.name]):
            raise not_found(name)
        if call.name.endswith("testIamPermissions"):
            held = [it for it in call.body["permissions"] if self.holds(account, it)]
            return {"permissions": held} if held else {}
        if call.name == "projects.getIamPolicy":
            members = [(it, role) for it, roles in self.accounts.items() for role in roles]
            bindings = [{"role": role, "members": [f"serviceAccount:{it}"]} for it, role in members]
            return {"bindings": bindings}
        constraint = call.body["constraint"]
        binds = constraint.removeprefix("constraints/compute.") in self.policies
        if constraint.endswith("vmExternalIpAccess"):
            policy = {"listPolicy": {"allValues": "DENY" if binds else "ALLOW"}}
        else:
            policy = {"booleanPolicy": {"enforced": True} if binds else {}}
        return {"constraint": constraint, **policy}
