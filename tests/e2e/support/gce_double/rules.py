"""What Google's documentation demands of a request, where the schema cannot say it."""

import re
import time
from datetime import datetime

from .errors import require

LABEL_KEY = r"[a-z][-_a-z0-9]{0,62}"
LABEL_VALUE = r"[-_a-z0-9]{0,63}"
LIFETIMES = range(30, 120 * 86400 + 1)
FILTER_TERM = rf"(labels\.{LABEL_KEY}|name|status)\s*(=|!=|:)\s*(\"[^\"]*\"|[-\w]+|\*)"


def metadata(resource):
    return {item["key"]: item["value"] for item in resource.get("metadata", {}).get("items", [])}


def lifetime(scheduling):
    """In seconds from now, or None."""
    if "terminationTime" in scheduling:
        return datetime.fromisoformat(scheduling["terminationTime"]).timestamp() - time.time()
    duration = scheduling.get("maxRunDuration")
    return None if duration is None else int(duration.get("seconds", 0))


def check_instance(body, zone):
    machine = rf"(.*/)?zones/{zone}/machineTypes/[a-z][-a-z0-9]*"
    require(re.fullmatch(machine, body.get("machineType", "")), f"machineType is not in {zone}")
    boot = [disk for disk in body.get("disks", []) if disk.get("boot")]
    require(len(boot) == 1, "there must be one boot disk")
    disk = boot[0].get("initializeParams", {})
    image = r"(.*/)?global/images/(family/)?[a-z][-a-z0-9]*"
    require(re.fullmatch(image, disk.get("sourceImage", "")), "sourceImage is not an image's path")
    require(int(disk.get("diskSizeGb", 10)) >= 10, "the disk is smaller than its image")
    if "diskType" in disk:
        require(
            re.search(r"/(c3|c4|n4)\w*-", body["machineType"]) is None, "diskType is not allowed"
        )
        require(re.fullmatch(rf"(.*/)?zones/{zone}/diskTypes/pd-\w+", disk["diskType"]), "diskType")
    check_labels(body.get("labels", {}))
    check_metadata(body.get("metadata", {}))
    _check_network(body.get("networkInterfaces"), region=zone.rpartition("-")[0])
    check_scheduling(body.get("scheduling", {}))


def check_labels(labels):
    for key, value in labels.items():
        require(re.fullmatch(f"{LABEL_KEY}={LABEL_VALUE}", f"{key}={value}"), f"bad label {key}")


def check_metadata(given):
    values = metadata({"metadata": given})
    require(len(given.get("items", [])) == len(values), "a metadata key is repeated")
    require(all(len(it) <= 256 * 1024 for it in values.values()), "a metadata value is too long")


def _check_network(interfaces, region):
    require(interfaces, "there must be a network interface")
    paths = {"network": "global/networks", "subnetwork": f"regions/{region}/subnetworks"}
    for field, path in paths.items():
        if field in interfaces[0]:
            fits = re.fullmatch(rf"(.*/)?{path}/[a-z][-a-z0-9]*", interfaces[0][field])
            require(fits, f"{field} is not under {path}")


def check_scheduling(scheduling):
    seconds = lifetime(scheduling)
    require(len({"terminationTime", "maxRunDuration"} & set(scheduling)) < 2, "two time limits")
    spot = scheduling.get("provisioningModel") == "SPOT"
    if spot:
        require(not scheduling.get("automaticRestart"), "a Spot VM cannot restart by itself")
        require(scheduling.get("onHostMaintenance") != "MIGRATE", "a Spot VM cannot migrate")
    if seconds is not None:
        require(int(seconds) in LIFETIMES, "the lifetime is not from 30 seconds to 120 days")
        require(spot or "instanceTerminationAction" in scheduling, "no termination action")


def parse_filter(text):
    """Gives a predicate on instances. Terms are joined by AND; the double knows no OR."""
    terms = re.findall(FILTER_TERM, text)
    rest = re.sub(rf"\(\s*{FILTER_TERM}\s*\)|{FILTER_TERM}", "T", text)
    require(re.fullmatch(r"\s*(T\s*((AND\s*)?T\s*)*)?", rest), f"invalid list filter '{text}'")

    def holds(resource, field, operator, wanted):
        labels = {f"labels.{key}": value for key, value in resource.get("labels", {}).items()}
        value = {**resource, **labels}.get(field)
        if (operator, wanted) == (":", "*"):
            return value is not None
        return (value == wanted.strip('"')) != (operator == "!=")

    return lambda resource: all(holds(resource, *term) for term in terms)
