"""By hand, in tests/e2e: /usr/bin/python3 -m support.gce_double [--set quota=2]..."""

import argparse
import contextlib
import json
import os
import signal
import sys
import tempfile
from pathlib import Path

from . import Double, schema


def parse_arguments():
    parser = argparse.ArgumentParser(prog="gce_double", description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="of the API")
    parser.add_argument("--ssh-port", type=int, default=0, help="of every VM")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=JSON", help="a switch of compute.py"
    )
    arguments = parser.parse_args()
    if not schema.are_installed():
        parser.error(f"{schema.FOLDER} is missing; `.ci/run tests` makes it")
    return parser, arguments


def serve(double):
    double.log = lambda line: print(line, file=sys.stderr)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGUSR1, lambda *_: double.preempt())
    signal.signal(signal.SIGUSR2, lambda *_: double.oauth.expire_tokens())
    print(f"export FLIPFARM_GCE_ENDPOINT={double.endpoint}")
    print(f"export FLIPFARM_METADATA_SERVER={double.root_url}")
    print(f"export GOOGLE_APPLICATION_CREDENTIALS={double.service_account_file}")
    print(f"# A user's credentials: {double.user_file}")
    print(f"# --project {double.project} --zone {','.join(double.zones)}")
    print(f"# --worker 'gce://{double.project}/{double.zones[0]}?port={double.ssh_port}'")
    print(f"# Process {os.getpid()}: USR1 preempts every Spot VM, USR2 expires every token.")
    sys.stdout.flush()
    with contextlib.suppress(KeyboardInterrupt):
        while True:
            signal.pause()


def main():
    parser, arguments = parse_arguments()
    with tempfile.TemporaryDirectory(prefix="gce-double-") as folder:
        double = Double(Path(folder), arguments.port, arguments.ssh_port)
        with contextlib.closing(double):
            for setting in arguments.set:
                name, _, value = setting.partition("=")
                if name not in vars(double.switches):
                    parser.error(f"the switches are {', '.join(vars(double.switches))}")
                setattr(double.switches, name, json.loads(value))
            serve(double)


main()
