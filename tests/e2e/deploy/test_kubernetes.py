"""`deploy kubernetes`: its manifests, and its actions against a real control plane."""

import base64
import contextlib
import itertools
import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from support import PROGRAM, fails, need, run, run_json, wait_for
from support.kubernetes import cluster as rig

DEPLOY = ("deploy", "kubernetes")
HOSTILE = "a\"b'\n---\nkind: Pod # $(FLIPFARM_REDIS_PASSWORD) $$ `id` \\ \t\x7f\x85 é {{x}}: ="
EVERY_OPTION = shlex.split("""
    --workers 3 --worker-cpus 2 --worker-memory 1Gi --request worker:cpu=500m
    --limit ephemeral-storage=1Gi --node-selector worker:example.com/pool=spot
    --node-selector example.com/pool=main --toleration worker:spot=yes:NoSchedule
    --toleration manager:big --env manager:A=own --env A=all --secret worker:tokens
    --pull-secret login --data-volume nfs:files.example:/runs/a --volume /a=claim:books
    --volume worker:/b=host:/mnt/b --volume /c=empty --volume /d=secret:keys
""")
PATHS = {"deployments": "apis/apps/v1", "jobs": "apis/batch/v1"}
NUMBERS = itertools.count()


@pytest.fixture(autouse=True)
def _keep_away_from_the_users_cluster(tmp_path, monkeypatch):
    """Until a test asks for the rig, there is no kubectl to find."""
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setenv("PATH", str(tmp_path / "no-programs"))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    need(rig.is_available(), rig.MISSING)
    with contextlib.closing(rig.Cluster(tmp_path_factory.mktemp("cluster"))) as started:
        started.start()
        yield started


class Space:
    """A namespace of the rig."""

    def __init__(self, cluster, name, profile="restricted"):
        self.cluster, self.name = cluster, name
        cluster.make_namespace(name, profile)

    def deploy(self, *words):
        return run_json(*DEPLOY, *words, "--namespace", self.name)

    def fails(self, *words, **options):
        return fails(*DEPLOY, *words, "--namespace", self.name, **options)

    def call(self, method, path, body=None):
        group = PATHS.get(re.split("[/?]", path)[0], "api/v1")
        return self.cluster.request(method, f"/{group}/namespaces/{self.name}/{path}", body)

    def get(self, path):
        return self.call("GET", path)

    def names(self, *kinds):
        return {item["metadata"]["name"] for kind in kinds for item in self.get(kind)["items"]}

    def pods(self, prefix, count):
        """Waits until so many pods are pending, and gives their names."""

        def find():
            pods = self.get("pods?fieldSelector=status.phase=Pending")["items"]
            names = [pod["metadata"]["name"] for pod in pods]
            names = [name for name in names if name.startswith(f"flipfarm-{prefix}-")]
            return len(names) == count and names

        return wait_for(find, f"{count} pods of {prefix}")

    def set_pod(self, pod, phase, state=None, conditions=(), **more):
        status = {"phase": phase, "conditions": list(conditions)}
        if state:
            container = {"name": pod.split("-")[2], "state": state, "restartCount": 0, **more}
            status["containerStatuses"] = [{"ready": False, "image": "x", **container}]
        self.call("PATCH", f"pods/{pod}/status", {"status": status})

    def end_manager(self, code, condition, **more):
        (pod,) = self.pods("a-manager", 1)
        state = {"terminated": {"exitCode": code, **more}}
        self.set_pod(pod, "Failed" if code else "Succeeded", state)
        wait_for(lambda: condition in json.dumps(self.job()["status"]), "the Job's controller")

    def job(self):
        return self.get("jobs/flipfarm-a-manager")

    def password(self, name="a"):
        secret = self.get(f"secrets/flipfarm-{name}-password")
        return base64.b64decode(secret["data"]["password"]).decode()

    def manager(self):
        rows = self.deploy("status", "a")["containers"]
        return next(row for row in rows if row["role"] == "manager")


@pytest.fixture
def space(_keep_away_from_the_users_cluster, cluster, monkeypatch):
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    return Space(cluster, f"test-{next(NUMBERS)}")


@pytest.fixture
def spy(space, tmp_path, monkeypatch):
    """Puts kubectl_spy.py before kubectl, and gives its folder."""
    folder = tmp_path / "spy"
    (folder / "data").mkdir(parents=True)
    words = [
        sys.executable,
        Path(__file__).parents[1] / "support/kubernetes/kubectl_spy.py",
        rig.TOOLS / "kubectl",
    ]
    (folder / "kubectl").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    (folder / "kubectl").chmod(0o755)
    (folder / "flipfarm").symlink_to(PROGRAM)
    monkeypatch.setenv("SPY_FOLDER", str(folder))
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return folder


def render(*options):
    return run(*DEPLOY, "render", "a", *options).stdout


def pod_specs(objects):
    specs = [
        item["spec"]["template"]["spec"] for item in objects if "template" in item.get("spec", {})
    ]
    return {spec["containers"][0]["name"]: spec for spec in specs}


def variables(spec):
    """As the kubelet expands them; a reference to another variable fails."""
    values = {item["name"]: item.get("value", "") for item in spec["containers"][0]["env"]}
    assert not any("$" in value.replace("$$", "") for value in values.values())
    return {name: value.replace("$$", "$") for name, value in values.items()}


def test_options_reach_their_roles():
    specs = pod_specs(json.loads(render(*EVERY_OPTION))["items"])
    worker, manager = specs["worker"], specs["manager"]
    assert worker["containers"][0]["resources"] == {
        "limits": {"cpu": "2000m", "memory": "1024Mi", "ephemeral-storage": "1Gi"},
        "requests": {"cpu": "500m"},
    }
    assert worker["containers"][0]["command"][-3:] == ["--cache-mb=0", "--after-run", "wait"]
    assert worker["containers"][0]["envFrom"] == [{"secretRef": {"name": "tokens"}}]
    assert worker["nodeSelector"] == {"example.com/pool": "spot"}
    assert manager["nodeSelector"] == {"example.com/pool": "main"}
    assert worker["tolerations"] == [
        {"key": "spot", "operator": "Equal", "value": "yes", "effect": "NoSchedule"}
    ]
    assert manager["tolerations"] == [{"key": "big", "operator": "Exists"}]
    assert "tolerations" not in specs["redis"]
    assert (variables(manager)["A"], variables(worker)["A"]) == ("own", "all")
    assert manager["volumes"][0]["nfs"] == {"server": "files.example", "path": "/runs/a"}
    assert worker["volumes"][-1]["hostPath"]["path"] == "/mnt/b"


def test_pods_get_a_password_that_is_given_in_the_environment(monkeypatch):
    assert "secretKeyRef" not in render("--redis", "redis://cache")
    monkeypatch.setenv("FLIPFARM_REDIS_PASSWORD", "sesame")
    text = render("--redis", "redis://cache")
    assert text.count("secretKeyRef") == 2 and "sesame" not in text


def test_render_repeats_and_holds_no_password():
    Path("password").write_text("sesame\n")
    text = render("--redis", "redis://cache", "--redis-password-file", "password")
    assert "sesame" not in text
    assert set(pod_specs(json.loads(text)["items"])) == {"manager", "worker"}
    assert render() == render()
    assert "Secret" not in {item["kind"] for item in json.loads(render())["items"]}


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ("--env A", "NAME=VALUE"),
        ("--env workers:A=1", "[redis:|manager:|worker:]"),
        ("--env FLIPFARM_REDIS_PASSWORD=x", "--redis-password-file"),
        ("--toleration a=b:Never", "NoSchedule"),
        ("--volume /a=nfs:server", "nfs:SERVER:/PATH"),
        ("--volume a=empty", "must start with /"),
        ("--volume /data=empty", "--data-volume"),
        ("--data-volume secret:a", "cannot be written"),
        ("--data-volume empty --storage 1Gi", "--storage"),
        ("--context ''", "is empty"),
    ],
)
def test_bad_options_are_refused(options, saying):
    fails(*DEPLOY, "render", "a", *shlex.split(options), saying=saying)


def test_missing_kubectl_is_named():
    fails(*DEPLOY, "status", "a", saying="kubectl")


@pytest.mark.slow
@pytest.mark.toolchain
def test_server_accepts_every_manifest(space, cluster):
    def check(namespace, text):
        flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"]
        return cluster.kubectl("create", "--namespace", namespace, *flags, text=text)

    assert check(space.name, render()).stderr == ""
    assert check(Space(cluster, "open", "privileged").name, render(*EVERY_OPTION)).stderr == ""
    # The checks do bite.
    assert "violate PodSecurity" in check(space.name, render(*EVERY_OPTION)).stderr
    assert "unknown field" in check(space.name, render().replace("workingDir", "workDir")).stderr

    space.fails("up", "a", "--request", "cpu=lots", saying="nothing was changed", code=1)
    assert not space.names("persistentvolumeclaims", "secrets", "deployments", "jobs")
    space.fails("scale", "a", 3, saying="bring it up first")
    space.fails("fetch", "a", saying="no data of a")


@pytest.mark.slow
@pytest.mark.toolchain
def test_two_experiments_go_up_scale_and_go_down(space):
    space.deploy("up", "a", "--env", f"TEXT={HOSTILE}")
    space.deploy("up", "b", "--workers", 1)
    password = space.password()
    assert password != space.password("b")
    space.deploy("scale", "a", 3)
    worker = space.pods("a-worker", 3)[0]
    assert variables(space.get(f"pods/{worker}")["spec"])["TEXT"] == HOSTILE
    for part in ["a-redis", "a-manager", "b-redis", "b-manager", "b-worker"]:
        space.pods(part, 1)
    roles = [row["role"] for row in space.deploy("status", "a")["containers"]]
    assert roles == ["redis", "manager", "worker", "worker", "worker"]

    running = ("pods", "jobs", "deployments", "services")
    others = {name for name in space.names(*running) if name.startswith("flipfarm-b-")}
    space.deploy("down", "a")
    assert space.names(*running) == others
    space.fails("fetch", "a", "--pod-timeout", "1s", saying="waiting for a node", code=1)
    space.deploy("down", "b", "--delete-data")
    assert not space.names(*running)
    assert space.names("persistentvolumeclaims", "secrets", "configmaps") == {
        f"flipfarm-a-{part}" for part in ["data", "password", "shuttle", "description"]
    }

    space.deploy("up", "a")
    assert variables(space.job()["spec"]["template"]["spec"])["TEXT"] == HOSTILE
    assert space.password() == password


@pytest.mark.slow
@pytest.mark.toolchain
def test_manager_is_restarted_only_when_it_should_be(space):
    space.deploy("up", "a", "--iterations", 2)
    first, password = space.job()["metadata"]["uid"], space.password()
    space.end_manager(0, '"Complete"')
    rows = space.deploy("up", "a", "--iterations", 2)["containers"]
    assert rows[1]["state"] == "finished"
    assert space.job()["metadata"]["uid"] == first

    space.deploy("up", "a", "--iterations", 5)
    assert "--iterations=5" in space.job()["spec"]["template"]["spec"]["containers"][0]["command"]
    assert space.password() == password
    space.end_manager(2, '"Failed"', message="error: --sims differs\n")
    row = space.manager()
    assert row["state"] == "failed"
    assert "code 2; error: --sims differs;" in row["detail"]

    space.deploy("up", "a")
    space.end_manager(137, '"failed": 1', reason="OOMKilled")
    assert "conditions" not in space.job()["status"], "the Job goes on"
    assert space.manager()["restarts"] == 1


@pytest.mark.slow
@pytest.mark.toolchain
def test_status_explains_pods_in_another_context(space, cluster):
    there = Space(cluster, "elsewhere")
    run(*DEPLOY, "up", "a", "--context", "elsewhere", "--workers", 6)
    pods = there.pods("a-worker", 6)
    there.pods("a-manager", 1)
    full = {"type": "PodScheduled", "status": "False", "message": "3 Insufficient cpu"}
    looping = {"waiting": {"reason": "CrashLoopBackOff"}}
    there.set_pod(pods[0], "Pending", conditions=[full])
    there.set_pod(pods[1], "Pending", {"waiting": {"reason": "ErrImagePull", "message": "denied"}})
    killed = {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}
    there.set_pod(pods[2], "Running", looping, lastState=killed, restartCount=4)
    refused = {"terminated": {"exitCode": 1, "message": "error: wrong\npassword\x1b\n"}}
    there.set_pod(pods[3], "Running", looping, lastState=refused)
    there.set_pod(pods[4], "Running", {"running": {}}, ready=True)
    there.set_pod(pods[5], "Pending", {"waiting": {"reason": "ContainerCreating"}})
    subject = {"namespace": there.name, "uid": there.get(f"pods/{pods[5]}")["metadata"]["uid"]}
    event = {"type": "Warning", "involvedObject": subject, "message": "mount failed"}
    there.call("POST", "events", {"metadata": {"name": "mount"}, **event})

    rows = run_json(*DEPLOY, "status", "a", "--context", "elsewhere")["containers"]
    assert "its claim has no volume yet" in rows[1]["detail"]
    assert [(row["state"], row["restarts"], row["detail"]) for row in rows[2:]] == [
        ("pending", 0, "no node can take it; 3 Insufficient cpu"),
        (
            "pending",
            0,
            "its image cannot be pulled: check --image, --push and --pull-secret; denied",
        ),
        ("crashing", 4, "it ran out of memory: raise --worker-memory"),
        ("crashing", 0, "it exited with code 1; error: wrong password"),
        ("running", 0, "healthy"),
        ("pending", 0, "ContainerCreating; mount failed"),
    ]
    assert space.deploy("status", "a")["containers"] == []


@pytest.mark.slow
@pytest.mark.toolchain
def test_existing_redis_and_refused_pods(space):
    Path("password").write_text('se"same $1\n')
    space.deploy("up", "a")
    options = ["--redis", "redis://farmer@cache", "--redis-password-file", "password"]
    options += ["--volume", "manager:/b=host:/mnt", "--namespace", space.name]
    assert "would violate PodSecurity" in run(*DEPLOY, "up", "a", *options).stderr
    assert space.password() == 'se"same $1'
    (manager,) = space.job()["spec"]["template"]["spec"]["containers"]
    assert "redis://farmer@cache?pool=a" in manager["command"]
    assert space.names("deployments", "services") == {"flipfarm-a-worker"}
    wait_for(lambda: "violates PodSecurity" in space.manager()["detail"], "the refusal")


@pytest.mark.slow
@pytest.mark.toolchain
def test_run_is_carried_in_and_fetched(space, spy):
    trained = run_json("train", "old", "--size", 4, "--iterations", 1, "--games", 8, "--sims", 4)
    space.deploy("up", "a", "--from-run", "old", "--iterations", 3)
    assert (spy / "data/run/ledger.sqlite").exists()
    (manager,) = space.pods("a-manager", 1)
    space.set_pod(manager, "Running", {"running": {}})
    assert space.deploy("fetch", "a")["weights_sha256"] == trained["weights_sha256"]
    space.deploy("down", "a")
    fetched = space.deploy("fetch", "a", "--out", "later")
    assert fetched["weights_sha256"] == trained["weights_sha256"]
    assert "policy_loss" in Path("later/metrics.jsonl").read_text()
    assert not space.names("pods")

    run("train", "other", "--size", 4, "--iterations", 1, "--games", 4, "--sims", 4)
    space.fails("up", "a", "--from-run", "other", saying="already has another run", code=1)
    assert not space.names("pods", "jobs", "deployments")
    (spy / "data/run/ledger.sqlite").unlink()
    space.fails("up", "a", "--from-run", "other", saying="already has another run", code=1)
    net = "nets/000001.safetensors"
    assert (spy / "data/run" / net).read_bytes() == Path("old", net).read_bytes()

    calls = (spy / "calls").read_text()
    used = re.findall(r'"exec", "flipfarm-a-(\w+)', calls)
    assert used == ["shuttle", "manager", "shuttle", "shuttle", "shuttle"]
    for secret in [space.password(), base64.b64encode(space.password().encode()).decode()]:
        assert secret not in calls
