"""`deploy compose`: its manifests, and experiments in real containers."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import fails, need, run, run_json, wait_for
from support.images import docker

SETTINGS = ["--size", 4, "--games", 40, "--sims", 8, "--exact", 0, "--eval-every", 0, "--seed", 7]
HOSTILE = "$HOME${X:?}$$ \"'\\ #: {a} - b\t`id` \x7f\x85 é😀"


def render(*options, name="demo"):
    return json.loads(run("deploy", "compose", "render", name, *options).stdout)


def remembered():
    return Path(os.environ["XDG_CONFIG_HOME"], "flipfarm", "compose")


@pytest.fixture(scope="module")
def compose():
    """The words that start the real Compose."""
    if shutil.which("docker"):
        plugin = subprocess.run(["docker", "compose", "version"], capture_output=True, check=False)
        if plugin.returncode == 0:
            return ["docker", "compose"]
    need(shutil.which("docker-compose"), "Docker Compose is not installed")
    return ["docker-compose"]


def test_render_wires_the_roles_together_and_changes_nothing():
    limits = ["--worker-cpus", 0.5, "--worker-memory", "1.5Gi", "--redis-memory", "64m"]
    manifest = render("--workers", 3, "--games", 9, "--time", "90s", "--image", "a/b:1", *limits)
    redis, manager, worker = (manifest["services"][it] for it in ("redis", "manager", "worker"))
    pool = "redis://redis:6379?pool=demo"
    training = ["train", "/data/run", "--time=90s", "--games=9", "--worker", pool]
    assert manager["entrypoint"] == ["flipfarm", *training]
    serving = ["worker", "--redis", pool, "--cache-mb=0", "--after-run", "exit"]
    assert worker["entrypoint"] == ["flipfarm", *serving]
    assert (worker["scale"], worker["cpus"], worker["mem_limit"]) == (3, 0.5, str(3 << 29))
    assert redis["mem_limit"] == str(64 << 20)
    assert manager["restart"] == worker["restart"] == "on-failure"
    for service in (redis, manager, worker):
        assert service["image"] == "a/b:1"
        assert service["environment"]["FLIPFARM_REDIS_PASSWORD"] is None
        assert service["healthcheck"]["test"]
        assert "ports" not in service
    assert manifest["volumes"] != render(name="other")["volumes"]
    assert not remembered().exists()
    assert not list(Path().iterdir())


def test_a_config_file_describes_the_same_experiment():
    Path("demo.json").write_text(json.dumps({"workers": 5, "size": 6, "keep-games": True}))
    assert render("--config", "demo.json") == render("--workers", 5, "--size", 6, "--keep-games")


def test_an_existing_redis_replaces_ours_and_its_password_is_not_shown():
    Path("password").write_text("hunter2\n")
    shards = ["--redis", "redis://a", "--redis", "redis://b:1"]
    manifest = render(*shards, "--redis-password-file", "password")
    assert list(manifest["services"]) == ["manager", "worker"]
    assert "hunter2" not in json.dumps(manifest)
    for service in manifest["services"].values():
        assert {"redis://a?pool=demo", "redis://b:1?pool=demo"} <= set(service["entrypoint"])
    for login, saying in [(":hunter2", "URL"), ("me:hunter2", "URL"), ("hunter2", "put a colon")]:
        url = f"redis://{login}@a"
        refusal = fails("deploy", "compose", "render", "a", "--redis", url, saying=saying)
        assert "hunter2" not in refusal.stderr


def test_compose_accepts_what_render_prints(compose):
    limits = ["--manager-cpus", 1.5, "--manager-memory", "2g"]
    Path("compose.json").write_text(run("deploy", "compose", "render", "a", *limits).stdout)
    words = [*compose, "--file", "compose.json", "config", "--services"]
    services = subprocess.check_output(words, text=True).split()
    assert sorted(services) == ["manager", "redis", "worker"]


@pytest.mark.parametrize(
    "option", ["image", "redis-image", "redis", "worker-memory", "net", "promotion-sprt"]
)
def test_hostile_values_are_refused(option):
    start = {"redis": "redis://a?pool=", "net": "pattern", "promotion-sprt": "0,5"}.get(
        option, "1g"
    )
    fails("deploy", "compose", "render", "a", f"--{option}={start}{HOSTILE}", saying=f"--{option}")


def test_the_name_of_starting_weights_stays_out_of_the_manifest():
    assert render("--from", HOSTILE) == render("--from", "plain")


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("launch a", "render|up|status"),
        ("render ../a", "cannot name an experiment"),
        ("render " + "a" * 31, "up to 30"),
        ("render a 3", "only scale"),
        ("render a --worker 3", "--workers N"),
        ("render a --image=-v", "--image: expected an image"),
        ("render a --worker-memory 512", "--worker-memory: expected a size"),
        ("render a --redis localhost", "must start with redis://"),
        ("render a --redis-password-file p", "goes with --redis"),
        ("up a --net nonsense", "--net"),
        ("up a --from-run missing", "--from-run: there is no run"),
        ("up a --from-run b --from c", "only one"),
        ("up a --build", "--source"),
        ("up a --redis redis://127.0.0.1:1 --redis-password-file missing", "missing"),
        ("scale a", "how many"),
        ("scale a -1", "the number of workers"),
        ("status a", "no experiment 'a'"),
        ("fetch a", "no experiment 'a'"),
        ("down a", "no experiment 'a'"),
    ],
)
def test_mistakes_are_refused_and_leave_nothing(line, saying):
    fails("deploy", "compose", *line.split(), saying=saying)
    assert not remembered().exists()
    assert not list(Path().iterdir())


def test_a_copy_of_a_training_run_goes_on_to_the_same_weights(start):
    trainer = start("train", "run", *SETTINGS, "--iterations", 1000000)
    trainer.wait_for(lambda: list(Path("run/nets").glob("*[1-9].safetensors")), "a net")
    run("copy", "run", "copy")
    goal = run_json("copy", "run", "copy")["iterations"] + 2
    trainer.interrupt()
    straight = run_json("train", "straight", *SETTINGS, "--iterations", goal)
    resumed = run_json("train", "copy", "--iterations", goal)
    assert resumed["weights_sha256"] == straight["weights_sha256"]


def test_a_copy_replaces_nothing_but_an_earlier_copy():
    run("train", "run", *SETTINGS, "--iterations", 1)
    run("train", "other", *SETTINGS, "--iterations", 1, "--seed", 8)
    run("copy", "run", "further")
    run("train", "further", "--iterations", 2)
    Path("notes").mkdir()
    Path("notes/mine").touch()
    fails("copy", "run", "other", saying="another run")
    fails("copy", "run", "further", saying="gone further")
    fails("copy", "run", "notes", saying="other files")
    fails("copy", "run", "./run/", saying="same folder")
    assert run_json("status", "further")["iterations"] == 2


class Experiment:
    def __init__(self, name):
        self.name = name
        self.label = f"--filter=label=com.docker.compose.project=flipfarm-{name}"

    def do(self, action, *options):
        return run_json("deploy", "compose", action, self.name, *options)

    def containers(self, role, state):
        found = self.do("status")["containers"]
        return [it["name"] for it in found if (it["role"], it["state"]) == (role, state)]

    def iterations(self):
        (manager,) = self.containers("manager", "running")
        status = docker("exec", manager, "flipfarm", "status", "/data/run", "--json")
        return json.loads(status)["iterations"]

    def await_progress(self):
        goal = self.iterations() + 2
        wait_for(lambda: self.iterations() >= goal, "more iterations")

    def leftovers(self, kind):
        every = ["--all"] if kind == "container" else []
        return docker(kind, "ls", "--quiet", *every, self.label).split()


@pytest.fixture
def experiment(compose, image):
    del compose, image  # the image must outlast the containers
    made = Experiment(f"test-{os.getpid()}")
    yield made
    for kind, options in [("container", ["--force"]), ("network", []), ("volume", [])]:
        if names := made.leftovers(kind):
            docker(kind, "rm", *options, *names)


@pytest.mark.slow
def test_an_experiment_trains_through_faults_to_the_weights_of_a_local_run(experiment, image):
    run("train", "seed", *SETTINGS, "--iterations", 1)
    description = ["--image", image, "--from-run", "seed", "--worker-cpus", 0.2]
    experiment.do("up", *description, "--workers", 1, "--iterations", 1000000)
    experiment.await_progress()

    stored = json.loads((remembered() / experiment.name / "compose.json").read_text())
    password = stored["services"]["redis"]["environment"]["FLIPFARM_REDIS_PASSWORD"]
    assert (remembered() / experiment.name).stat().st_mode & 0o077 == 0
    (redis,) = experiment.containers("redis", "running")
    assert "NOAUTH" in docker("exec", redis, "sh", "-c", "redis-cli ping 2>&1; true")
    assert password not in docker("ps", "--no-trunc", experiment.label) + docker("top", redis)

    experiment.do("scale", 3)
    workers = experiment.containers("worker", "running")
    assert len(workers) == 3
    (manager,) = experiment.containers("manager", "running")
    for fault in [("kill", workers[0]), ("restart", redis), ("restart", "-t", "0", manager)]:
        docker(*fault)
        experiment.await_progress()
    midway = experiment.do("fetch", "--out", "fetched")["iterations"]
    assert "going on after" in run("deploy", "compose", "logs", experiment.name).stdout

    experiment.do("down")
    assert experiment.leftovers("container") == experiment.leftovers("network") == []
    fetched = experiment.do("fetch", "--out", "fetched")
    assert fetched["iterations"] >= midway
    assert run_json("duel", "fetched,sims=4", "random", "--games", 4)["games"] == 4
    local = run_json("train", "local", *SETTINGS, "--iterations", fetched["iterations"])
    assert fetched["weights_sha256"] == local["weights_sha256"]

    goal = fetched["iterations"] + 2
    experiment.do("up", *description, "--workers", 1, "--iterations", goal)
    wait_for(lambda: experiment.containers("worker", "finished"), "the worker to end")
    wait_for(lambda: experiment.containers("manager", "finished"), "the manager to end")
    assert experiment.do("fetch", "--out", "fetched")["iterations"] == goal
    experiment.do("down", "--delete-data")
    for kind in ("container", "network", "volume"):
        assert experiment.leftovers(kind) == []
    assert not list(remembered().iterdir())


@pytest.mark.slow
def test_a_worker_plays_with_more_weights_than_its_memory_holds(experiment, image):
    limit = 48 << 20
    training = ["--size", 6, "--games", 4, "--sims", 2, "--exact", 0, "--eval-every", 0]
    run("train", "local", *training, "--iterations", 1)
    count = 2 * limit // Path("local/nets/000001.safetensors").stat().st_size
    resources = ["--workers", 1, "--worker-cpus", 1, "--worker-memory", f"{limit >> 20}Mi"]
    experiment.do("up", "--image", image, *resources, *training, "--iterations", 1000000)
    (worker,) = experiment.containers("worker", "running")

    def has_played_all():
        played = experiment.iterations()
        life = docker("inspect", "--format={{.State.Status}} {{.RestartCount}}", worker)
        assert life == "running 0\n"
        return played > count

    wait_for(has_played_all, f"{count} nets")
    assert docker("exec", worker, "find", "/tmp", "/data", "-type", "f") == ""


@pytest.fixture
def existing_redis(experiment, image):
    """USER@HOST of a Redis user with the password HOSTILE, on the network that `up` will use."""
    project = f"flipfarm-{experiment.name}"
    labels = [
        f"--label=com.docker.compose.{it}" for it in (f"project={project}", "network=default")
    ]
    docker("network", "create", *labels, f"{project}_default")
    place = [f"--network={project}_default", "--network-alias=theirs"]
    server = ["--entrypoint=redis-server", image, "--requirepass", "the default user's"]
    server += ["--user", "farmer", "on", f">{HOSTILE}", "~flipfarm:*", "+@all"]
    container = docker("run", "--detach", *place, *server).strip()
    yield "farmer@theirs"
    docker("rm", "--force", container)


@pytest.mark.slow
def test_local_weights_train_on_an_existing_redis_with_a_hostile_password(
    experiment, image, existing_redis
):
    run("train", "start", *SETTINGS, "--iterations", 1)
    Path("password").write_text(HOSTILE + "\n")
    training = [*SETTINGS, "--from", "start", "--iterations", 2]
    redis = ["--redis", f"redis://{existing_redis}", "--redis-password-file", "password"]
    Path("source/docker").mkdir(parents=True)
    Path("source/docker/Dockerfile").write_text("ARG BASE\nFROM $BASE\n")
    build = ["--build", "--source", "source", "--base-image", image, "--image", f"{image}-built"]
    started = experiment.do("up", *build, "--workers", 1, *redis, *training)
    assert [it["role"] for it in started["containers"]] == ["manager", "worker"]
    wait_for(lambda: experiment.containers("manager", "finished"), "the manager to end")
    local = run_json("train", "local", *training)
    assert experiment.do("fetch")["weights_sha256"] == local["weights_sha256"]
    docker("rmi", f"{image}-built")

    again = ["deploy", "compose", "up", experiment.name, "--image", image, *redis]
    stored = remembered() / experiment.name / "compose.json"
    before = stored.read_text()
    fails(*again, "--from", "local", saying="already has another run", code=1)
    assert stored.read_text() == before
    fails(*again, "--games", 41, saying=["--games is 40, not 41", "does not run"], code=1)
