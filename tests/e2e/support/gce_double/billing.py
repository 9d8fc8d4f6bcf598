"""Machine types, the Cloud Billing catalogue, and the bill that follows from both.

The prices are made up. The catalogue's wording is Google's, with SKUs that must not be taken for
those of a plain VM.
"""

from .errors import require

SERVICE = "services/6F81-5844-456A"
LEAST_SECONDS = 60
# How late Google may begin to end a VM, and how long the guest may then take.
LATE_SECONDS, SHUTDOWN_SECONDS = 30, 120
HOURS_A_MONTH = 730

REGIONS = {"us-central1": ("Americas", 1.0), "europe-west4": ("Netherlands", 1.1)}
SPOT_SHARE = 0.3
# A series: its words in the catalogue, and the prices of a core and a GiB for an hour.
SERIES = {
    "e2": ("E2 Instance", 0.022, 0.003),
    "n2": ("N2 Instance", 0.032, 0.004),
    "n2d": ("N2D AMD Instance", 0.028, 0.0035),
    "c2": ("Compute optimized", 0.034, 0.0045),
    "c3": ("C3 Instance", 0.035, 0.0047),
    "n4": ("N4 Instance", 0.031, 0.0036),
    "t2a": ("T2A Arm Instance", 0.025, 0.0034),
    "c4a": ("C4A Arm Instance", 0.030, 0.0035),
}
GIGABYTES_A_CORE = {"highcpu": 1, "standard": 4}
# A type: its cores, the cores that are billed, and its GiB.
MACHINE_TYPES = {
    f"{series}-{kind}-{cores}": (cores, cores, cores * gigabytes)
    for series in [*SERIES, "m9"]  # the last is missing from the catalogue
    for kind, gigabytes in GIGABYTES_A_CORE.items()
    for cores in (2, 4, 8)
} | {"e2-micro": (2, 0.25, 1), "e2-small": (2, 0.5, 2), "c3-standard-176": (176, 176, 704)}
DISKS = {"pd-standard": 0.04, "pd-balanced": 0.1, "hyperdisk-balanced": 0.08}
IOPS, THROUGHPUT = 0.005, 0.04
ADDRESS = {False: 0.005, True: 0.0025}


def is_arm(machine_type):
    return machine_type.startswith(("t2a-", "c4a-"))


def usual_disk(machine_type):
    generation = machine_type[1]
    return {"2": "pd-standard", "3": "pd-balanced"}.get(generation, "hyperdisk-balanced")


def machine_type_resource(name):
    cores, billed, gigabytes = MACHINE_TYPES[name]
    return {
        "kind": "compute#machineType",
        "name": name,
        "guestCpus": cores,
        "memoryMb": gigabytes * 1024,
        "isSharedCpu": billed < cores,
    }


def disk_month(vm):
    each = DISKS[vm.disk_type]
    if vm.disk_type == "hyperdisk-balanced":
        each += 6 * IOPS + 1.5 * THROUGHPUT
    return vm.disk_size * each * REGIONS[vm.region][1]


def hour_price(vm):
    """With its disk, unless that is kept when the VM ends."""
    _, core, memory = SERIES[vm.machine_type.partition("-")[0]]
    _, cores, gigabytes = MACHINE_TYPES[vm.machine_type]
    machine = (cores * core + gigabytes * memory) * (SPOT_SHARE if vm.is_spot else 1)
    disk = 0 if vm.keeps_disk else disk_month(vm) / HOURS_A_MONTH
    return machine * REGIONS[vm.region][1] + disk + vm.has_address * ADDRESS[vm.is_spot]


def cost(vm):
    """A VM that has not ended counts as if it were left alone, and Google took its time."""
    ends = [end or vm.deadline + LATE_SECONDS + SHUTDOWN_SECONDS for _, end in vm.sessions]
    spans = [end - start for (start, _), end in zip(vm.sessions, ends)]
    return sum(max(span, LEAST_SECONDS) for span in spans) * hour_price(vm) / 3600


def _sku(description, regions, unit, *prices, usage="OnDemand"):
    def tier(index, price):
        units, nanos = divmod(round(price * 10**9), 10**9)
        money = {"currencyCode": "USD", "units": str(units), "nanos": nanos}
        return {"startUsageAmount": index, "unitPrice": money}

    tiers = [tier(*it) for it in enumerate(prices)]
    return {
        "description": description,
        "category": {"serviceDisplayName": "Compute Engine", "usageType": usage},
        "serviceRegions": regions,
        "pricingInfo": [{"pricingExpression": {"usageUnit": unit, "tieredRates": tiers}}],
    }


def _machine_skus(region, place, factor):
    for words, core, memory in SERIES.values():
        for part, unit, price in ("Core", "h", core), ("Ram", "GiBy.h", memory):
            name = f"{words} {part} running in {place}"
            yield _sku(name, [region], unit, price * factor)
            spot = price * factor * SPOT_SHARE
            yield _sku(f"Spot Preemptible {name}", [region], unit, spot, usage="Preemptible")
            series = words.split()[0]
            for other in "Custom Instance", "Sole Tenancy Instance":
                yield _sku(f"{series} {other} {part} running in {place}", [region], unit, 9)
            yield _sku(f"Commitment v1: {name}", [region], unit, 9, usage="Commit1Yr")


def _skus():
    for region, (place, factor) in REGIONS.items():
        yield from _machine_skus(region, place, factor)
        where = "" if region == "us-central1" else f" in {place}"
        for name, unit, price in [
            ("Storage PD Capacity", "GiBy.mo", DISKS["pd-standard"]),
            ("Balanced PD Capacity", "GiBy.mo", DISKS["pd-balanced"]),
            ("Regional Balanced PD Capacity", "GiBy.mo", 9),
            ("Hyperdisk Balanced Capacity", "GiBy.mo", DISKS["hyperdisk-balanced"]),
            ("Hyperdisk Balanced Capacity Confidential Mode", "GiBy.mo", 9),
            ("Hyperdisk Balanced IOPS", "mo", IOPS),
            ("Hyperdisk Balanced Throughput", "mo", THROUGHPUT),
        ]:
            yield _sku(name + where, [region], unit, price * factor)
    yield _sku("External IP Charge on a Standard VM", ["global"], "h", 0, ADDRESS[False])
    yield _sku("External IP Charge on a Spot Preemptible VM", ["global"], "h", ADDRESS[True])


def list_skus(given):
    require(given["parent"] == SERVICE, "only Compute Engine's SKUs are known")
    require(given.get("currencyCode", "USD") == "USD", "only dollars are known")
    require(given.get("pageSize", 5000) <= 5000, "pageSize is above 5000")
    first, size, skus = int(given.get("pageToken") or 0), 100, list(_skus())
    more = first + size < len(skus)
    return {"skus": skus[first : first + size], "nextPageToken": str(first + size) * more}
