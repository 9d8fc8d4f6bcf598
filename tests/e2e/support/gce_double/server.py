"""The double's HTTP server, and the handles that tests use."""

import contextlib
import json
import threading
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from support.sshd import free_port

from . import billing
from .compute import ZONES, Compute
from .errors import ApiError, Violation, require
from .oauth import GrantError, OAuth
from .project import Project
from .schema import Schema, parse_json

METADATA_PATH = "/computeMetadata/v1/instance/service-accounts/default"


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _serve(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.double.answer(self.command, self.path, self.headers, data)
        if answer is None:
            self.close_connection = True
            return
        status, text = answer
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Metadata-Flavor", "Google")
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def handle(self):
        with contextlib.suppress(ConnectionError):
            super().handle()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class Double:
    """One project with the zones `zones`. Every VM's sshd listens on `ssh_port`."""

    project = "flip-project"
    zones = ZONES

    def __init__(self, folder, port=0, ssh_port=0):
        self.schema = Schema()
        self.ssh_port = ssh_port or free_port()
        # Each request that fitted the schema, as a Call, and the headers of the last one.
        self.calls, self.last_headers = [], {}
        self.violations = []
        self.log = lambda line: None
        self._refusals = []
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.double = self
        self.root_url = f"http://127.0.0.1:{self._server.server_port}/"
        self.endpoint = self.root_url + "compute/v1"
        self.oauth = OAuth(self.root_url + "token", self.project)
        self.settings = Project(self.project)
        self.metadata_requests = 0
        # The highest that bill() has been.
        self.worst_bill = 0
        self.compute = Compute(self.settings, self.endpoint, folder, self.ssh_port)
        self.switches = self.compute.switches
        self.service_account_file = folder / "service-account.json"
        self.service_account_file.write_text(json.dumps(self.oauth.service_account, indent=2))
        self.user_file = folder / "user.json"
        self.user_file.write_text(json.dumps(self.oauth.user, indent=2))
        self._server.service_actions = self._advance
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        with self.compute.lock:
            for vm in self.vms:
                self.compute.remove(vm)

    @property
    def vms(self):
        """Those that exist, running or not."""
        return self.compute.vms

    @property
    def running(self):
        return [vm for vm in self.vms if vm.status == "RUNNING"]

    @property
    def history(self):
        """Every VM that there has been."""
        return self.compute.history

    def bill(self):
        """What the VMs will have cost if no other request is sent, less any disk that is kept."""
        with self.compute.lock:
            priced = [vm for vm in self.history if vm.machine_type[:2] != "m9"]
            return sum(billing.cost(vm) for vm in priced)

    def reboot(self, vm):
        """As after a fault of its host: every process dies, and the lifetime stays."""
        with self.compute.lock:
            vm.guest.stop()
            self.compute.boot(vm)

    def calls_of(self, name):
        return [call for call in self.calls if call.name == name]

    def refuse(self, name, status, reason, times=1):
        """The next calls of a method, such as "instances.list", get this error."""
        self._refusals += [(name, ApiError(status, reason, f"Refused: {reason}."))] * times

    def preempt(self, vms=None):
        """Takes these VMs away, or else every running Spot VM."""
        with self.compute.lock:
            spot = [vm for vm in self.running if vm.is_spot]
            for vm in spot if vms is None else vms:
                self.compute.terminate(vm)

    def add_foreign_vm(self, name, labels):
        """A running VM that somebody else made."""
        body = {"name": name, "labels": labels, "machineType": "e2-micro"}
        with self.compute.lock:
            vm = self.compute.make(self.zones[0], body | {"networkInterfaces": [{}]})
            self.compute.add(vm)
            self.compute.power_on(vm)
        return vm

    def answer(self, verb, url, headers, data):
        """Gives the status and the text of the reply, or None if the reply is lost."""
        with self.compute.lock, self._recording_faults():
            try:
                status, reply = 200, self._dispatch(verb, url, headers, data)
            except (ApiError, GrantError) as error:
                if isinstance(error, Violation):
                    self.violations.append(f"{verb} {url}: {error}")
                status, reply = error.status, error.body
            self.log(f"{verb} {url} {status}" + ("" if status == 200 else f" {reply}"))
            return None if reply is None else (status, json.dumps(reply, indent=1))
        # A client would retry a 500, and the test would hang.
        return 400, json.dumps(ApiError(400, "invalid", self.violations[-1]).body)

    def _dispatch(self, verb, url, headers, data):
        kind = headers.get_content_type()
        require(verb != "POST" or "Content-Length" in headers, "POST needs a Content-Length")
        if (verb, url) == ("POST", "/token"):
            require(kind == "application/x-www-form-urlencoded", f"a token request in {kind}")
            return self.oauth.grant(dict(parse_qsl(data.decode())))
        if url.startswith(METADATA_PATH):
            return self._answer_metadata(verb, url, headers)
        require(not data or kind == "application/json", f"a body in {kind}")
        call = self.schema.check_request(verb, url, parse_json(data) if data else None)
        self.calls.append(call)
        self.last_headers = headers
        scopes, service = self.schema.methods[call.name]["scopes"], self.schema.services[call.name]
        account = self.oauth.authorize(headers.get("Authorization", ""), scopes)
        self.settings.authorize(account, service, call)
        for refusal in self._refusals:
            if refusal[0] == call.name:
                self._refusals.remove(refusal)
                raise refusal[1]
        if service == "compute":
            reply = self.compute.call(call, account)
        elif service == "cloudbilling":
            reply = billing.list_skus(call.parameters)
        else:
            reply = self.settings.answer(account, call)
        self.schema.check_reply(call.name, reply)
        if call.name == "instances.insert" and self.switches.lost_replies:
            self.switches.lost_replies -= 1
            return None
        return reply

    def _answer_metadata(self, verb, url, headers):
        """On loopback it cannot tell who asks, so it speaks for a running VM with an account."""
        self.metadata_requests += 1
        require(verb == "GET" and headers.get("Metadata-Flavor") == "Google", "no Metadata-Flavor")
        require("Authorization" not in headers, "a token was sent to the metadata server")
        up = [vm for vm in self.vms if vm.status != "TERMINATED"]
        accounts = [it for vm in up for it in vm.body.get("serviceAccounts", [])]
        if not accounts:
            raise ApiError(404, "notFound", "The VM has no service account.")
        if url == f"{METADATA_PATH}/token":
            return self.oauth.reply(accounts[0]["scopes"], accounts[0]["email"])
        require(url == f"{METADATA_PATH}/?recursive=true", f"unknown metadata {url}")
        return {"email": "default", "scopes": accounts[0]["scopes"]}

    def _advance(self):
        with self.compute.lock, self._recording_faults():
            self.compute.advance()
            self.worst_bill = max(self.worst_bill, self.bill())

    @contextlib.contextmanager
    def _recording_faults(self):
        """A fault in one of the double's own threads must fail the test, not hang it."""
        try:
            yield
        except Exception:
            self.violations.append(traceback.format_exc())
            self.log(self.violations[-1])
