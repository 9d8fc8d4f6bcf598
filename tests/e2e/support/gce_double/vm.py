"""One VM: the resource that the API shows, and the guest behind it."""

import copy
import time
from datetime import datetime, timedelta, timezone

from . import rules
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
        self.metadata = rules.metadata(body)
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
        keys = "" if self.is_enabled("enable-oslogin") else self.metadata.get("ssh-keys", "")
        self.guest = Guest(folder / f"{number}-{self.name}", keys)
        self.host_key = self.guest.public_key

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
        self.resource.update(status="RUNNING", lastStartTimestamp=timestamp())
        for access in self._interface.get("accessConfigs", []):
            self.external_address = access["natIP"] = external_address

    def power_off(self, status):
        self.guest.stop()
        self.resource.update(status=status, lastStopTimestamp=timestamp())
        self.external_address = None
        for access in self._interface.get("accessConfigs", []):
            access.pop("natIP", None)
