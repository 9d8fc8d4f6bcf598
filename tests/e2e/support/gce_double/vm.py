"""One VM: the resource that the API shows, and the guest behind it."""

import copy
import math
import secrets
import threading
import time
from datetime import datetime, timedelta, timezone

from . import billing, rules
from .guest import Guest

# Google gives Pacific time, so a client that ignores the offset is hours wrong.
PACIFIC = timezone(timedelta(hours=-8))


def timestamp():
    return datetime.now(PACIFIC).isoformat(timespec="milliseconds")


class Vm:
    def __init__(self, body, number, zone_url, internal_address, folder):
        self.body, self.name = body, body["name"]
        self.zone = zone_url.rpartition("/")[2]
        self.internal_address, self.external_address = internal_address, None
        self.region = self.zone.rpartition("-")[0]
        self.machine_type = body["machineType"].rpartition("/")[2]
        disk = body.get("disks", [{}])[0].get("initializeParams", {})
        self.image, self.disk_size = disk.get("sourceImage"), int(disk.get("diskSizeGb", 10))
        kind = disk.get("diskType", billing.usual_disk(self.machine_type))
        self.disk_type = kind.rpartition("/")[2]
        self.has_address = bool(body["networkInterfaces"][0].get("accessConfigs"))
        # On the monotonic clock: [start, end or None] of each run, and when Google ends the last.
        self.sessions, self.deadline = [], math.inf
        self.key_queries = []
        self._folder, self._guest = folder / f"{number}-{self.name}", None
        self._making_guest = threading.Lock()  # a test and the server may both be first
        self.host_key = None
        self.published_key = None
        self.boots = 0
        self.created, self.deleted = time.monotonic(), None
        self.resource = copy.deepcopy(body) | {
            "kind": "compute#instance",
            "id": str(2**63 + number),
            "zone": zone_url,
            "selfLink": f"{zone_url}/instances/{self.name}",
            "machineType": f"{zone_url}/machineTypes/{body['machineType'].rpartition('/')[2]}",
            "creationTimestamp": timestamp(),
            "status": "PROVISIONING",
        }
        self._interface = self.resource["networkInterfaces"][0]
        self._interface.update(name="nic0", networkIP=internal_address)
        network = self._interface.get("network", "default").rpartition("/")[2]
        self._interface["network"] = f"{zone_url.split('/zones/')[0]}/global/networks/{network}"
        self.update("labels", body.get("labels", {}))
        self.update("metadata", body.get("metadata", {}))

    @property
    def guest(self):
        """Made on first use, since that takes a while."""
        with self._making_guest:
            if not self._guest:
                self._guest = Guest(self._folder, self._ssh_keys())
                self.host_key = self._guest.public_key
        return self._guest

    @property
    def metadata(self):
        return rules.metadata(self.resource)

    @property
    def scheduling(self):
        return self.resource.get("scheduling", {})

    @property
    def is_spot(self):
        return self.scheduling.get("provisioningModel") == "SPOT"

    @property
    def keeps_disk(self):
        return self.scheduling.get("instanceTerminationAction") == "STOP"

    def _ssh_keys(self):
        return "" if self.is_enabled("enable-oslogin") else self.metadata.get("ssh-keys", "")

    def update(self, part, value):
        """Labels or metadata, which get a new fingerprint."""
        self.resource[part] = copy.deepcopy(value)
        if part == "labels":
            self.resource["labelFingerprint"] = secrets.token_hex(4)
            return
        self.resource[part].update(kind="compute#metadata", fingerprint=secrets.token_hex(4))
        if self._guest:
            self._guest.admit(self._ssh_keys())

    @property
    def status(self):
        return self.resource["status"]

    @property
    def addresses(self):
        return [address for address in (self.external_address, self.internal_address) if address]

    def is_enabled(self, key):
        return self.metadata.get(key, "").upper() == "TRUE"

    def power_on(self, external_address):
        self.boots += 1
        self.sessions.append([time.monotonic(), None])
        self.deadline = self.sessions[-1][0] + (rules.lifetime(self.scheduling) or math.inf)
        self.resource.update(status="RUNNING", lastStartTimestamp=timestamp())
        for access in self._interface.get("accessConfigs", []):
            self.external_address = access["natIP"] = external_address

    def power_off(self, status):
        if self._guest:
            self._guest.stop()
        if self.sessions and not self.sessions[-1][1]:
            self.sessions[-1][1] = time.monotonic()
        self.resource.update(status=status, lastStopTimestamp=timestamp())
        self.external_address = None
        for access in self._interface.get("accessConfigs", []):
            access.pop("natIP", None)
