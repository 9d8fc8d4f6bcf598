"""A real Kubernetes control plane on loopback: etcd, the API server and the controllers.

There is no kubelet and no scheduler, so pods are created but never run. A test plays the kubelet
by writing a pod's status.
"""

import contextlib
import json
import os
import secrets
import socket
import ssl
import subprocess
import urllib.request
from pathlib import Path

from support import PATIENCE, ROOT, wait_for

TOOLS = Path(os.environ.get("FLIPFARM_KUBERNETES") or ROOT / "build-kubernetes").resolve() / "bin"
PROGRAMS = ["etcd", "kube-apiserver", "kube-controller-manager", "kubectl"]
MISSING = (
    f"Kubernetes is not in {TOOLS}; to install it: micromamba create -p {TOOLS.parent} "
    "-c conda-forge kubernetes-server kubernetes-client etcd"
)
CONTROLLERS = "deployment,replicaset,job,garbagecollector,serviceaccount,pvc-protection"


def is_available():
    return all((TOOLS / program).exists() for program in PROGRAMS)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]


class Cluster:
    """Its kubeconfig has the context `rig`, which is current, and `elsewhere`, which differs in
    having the namespace `elsewhere`.
    """

    def __init__(self, folder):
        self._folder, self._processes = folder, []
        self._token = secrets.token_hex(16)
        self._certificate = folder / "certificates" / "apiserver.crt"
        self._ports = free_ports(3)
        self._url = f"https://127.0.0.1:{self._ports[0]}"
        self.environment = {
            "KUBECONFIG": str(folder / "kubeconfig"),
            "KUBECACHEDIR": str(folder / "cache"),
            "KUBERC": "off",
            "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}",
            "no_proxy": "*",
            "NO_PROXY": "*",
        }

    def start(self):
        self._write_kubeconfig()
        self._start_api_server(self._start_etcd())
        wait_for(self._is_ready, "the API server")
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.environment['KUBECONFIG']}",
            f"--controllers={CONTROLLERS}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        )

    def close(self):
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def request(self, method, path, body=None):
        """One call of the API. PATCH is a JSON merge patch."""
        kind = "merge-patch+json" if method == "PATCH" else "json"
        request = urllib.request.Request(
            self._url + path,
            method=method,
            data=None if body is None else json.dumps(body).encode(),
            headers={
                "Authorization": f"Bearer {self._token}",
                "Content-Type": f"application/{kind}",
            },
        )
        trust = ssl.create_default_context(cafile=self._certificate)
        opener = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=trust)
        )
        with opener.open(request, timeout=PATIENCE) as response:
            text = response.read()
        return json.loads(text) if text.startswith(b"{") else text

    def kubectl(self, *arguments, text=""):
        return subprocess.run(
            [TOOLS / "kubectl", *arguments],
            env={**os.environ, **self.environment},
            input=text,
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    def make_namespace(self, name, profile="restricted"):
        labels = {f"pod-security.kubernetes.io/{mode}": profile for mode in ("enforce", "warn")}
        self.request("POST", "/api/v1/namespaces", {"metadata": {"name": name, "labels": labels}})
        accounts = f"/api/v1/namespaces/{name}/serviceaccounts"
        wait_for(lambda: self.request("GET", accounts)["items"], "the controllers")

    def _spawn(self, program, *arguments):
        with (self._folder / f"{program}.log").open("w") as log:
            self._processes.append(
                subprocess.Popen(
                    [TOOLS / program, *arguments],
                    env=self.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                )
            )

    def _start_etcd(self):
        client, peer = (f"http://127.0.0.1:{port}" for port in self._ports[1:])
        self._spawn(
            "etcd",
            f"--data-dir={self._folder / 'etcd'}",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--unsafe-no-fsync",
        )
        return client

    def _start_api_server(self, etcd):
        key, tokens = self._folder / "accounts.key", self._folder / "tokens.csv"
        subprocess.run(
            ["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", key],
            check=True,
        )
        tokens.write_text(f"{self._token},tester,1,system:masters\n")
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self._ports[0]}",
            f"--cert-dir={self._certificate.parent}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.96.0.0/24",
            f"--service-account-issuer={self._url}",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
        )

    def _write_kubeconfig(self):
        server = {"server": self._url, "certificate-authority": str(self._certificate)}
        context = {"cluster": "rig", "user": "tester"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "rig", "cluster": server}],
            "users": [{"name": "tester", "user": {"token": self._token}}],
            "contexts": [
                {"name": "rig", "context": context},
                {"name": "elsewhere", "context": {**context, "namespace": "elsewhere"}},
            ],
            "current-context": "rig",
        }
        Path(self.environment["KUBECONFIG"]).write_text(json.dumps(config))

    def _is_ready(self):
        for process in self._processes:
            assert process.poll() is None, f"{process.args[0]} ended; see {self._folder}"
        try:
            return self.request("GET", "/readyz")
        except OSError:
            return False
