"""A Redis pool gives the games of a local run, whatever happens to workers, manager or Redis."""

import contextlib
import os
import sqlite3
from pathlib import Path

import pytest

import redis_server
from support import fails, need, run, run_json

TRAIN = ["--size", 4, "--games", 200, "--sims", 8, "--exact", 4, "--uses", 1, "--eval-every", 0]
TRAIN += ["--lag", 1]
PASSWORD = "s3cret p@ss/w:rd#%"
PASSWORD_IN_URL = "s3cret%20p%40ss%2Fw%3Ard%23%25"
VARIABLE = "FLIPFARM_REDIS_PASSWORD"
STORE = "store/matches.sqlite"
INDEX = "(key & 0xffffffff)"  # of a game in a ledger
ENDLESS = 1_000_000  # games, of a match that the test stops


@pytest.fixture
def new_redis(tmp_path_factory, monkeypatch):
    """new_redis(password) gives a Server, which is stopped when the test ends."""
    need(redis_server.is_available(), "the package redis-server is not installed")
    monkeypatch.delenv(VARIABLE, raising=False)
    with contextlib.ExitStack() as servers:
        yield lambda password="": servers.enter_context(
            redis_server.Server(tmp_path_factory.mktemp("redis"), password)
        )


@pytest.fixture
def redis(new_redis):
    return new_redis()


@pytest.fixture
def join(start):
    """join(name, url..., more=options) starts a worker with one thread."""

    def join_one(name, *urls, more=(), **options):
        shards = [word for url in urls for word in ("--redis", url)]
        return start("worker", *shards, "--threads", 1, "--name", name, *more, **options)

    return join_one


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    folder = tmp_path_factory.mktemp("net")
    run("train", folder, *TRAIN, "--iterations", 1)
    return folder


@pytest.fixture(scope="module")
def job(net):
    """A job's arguments and the digest of a local run."""
    arguments = ["selfplay", f"{net},sims=16", "--games", 300]
    return arguments, run_json(*arguments)["digest"]


def through(*urls):
    return [word for url in urls for word in ("--worker", url)]


def games_by(result, name):
    return sum(worker["games"] for worker in result["workers"] if name in worker["name"])


def query(ledger, sql, *values):
    """One number from a ledger; 0 while it is being made."""
    try:
        with contextlib.closing(sqlite3.connect(f"file:{ledger}?mode=ro", uri=True)) as database:
            return database.execute(sql, values).fetchone()[0] or 0
    except sqlite3.OperationalError:
        return 0


def recorded(name="", ledger="run/ledger.sqlite"):
    sql = "SELECT count(*) FROM games JOIN workers ON workers.id = worker WHERE instr(name, ?)"
    return query(ledger, sql, name)


def iterations():
    return query("run/ledger.sqlite", "SELECT max(number) FROM iterations")


def goes_on(manager, count=3):
    """Three iterations are more than a lag of one can have played ahead."""
    goal = iterations() + count
    manager.wait_for(lambda: iterations() >= goal, f"iteration {goal}")


def assert_same_as_local():
    """Equal weights need equal games in every iteration."""
    total = iterations() + 1
    local = run_json("train", "local", *TRAIN, "--iterations", total)
    resumed = run_json("train", "run", "--iterations", total)
    assert resumed["weights_sha256"] == local["weights_sha256"]


def ends_as_local(manager):
    goes_on(manager)
    manager.interrupt()
    assert_same_as_local()


@pytest.fixture
def train(start):
    """train(url...) starts a run without an end, so that no fault comes too late."""
    return lambda *urls: start("train", "run", *TRAIN, *through(*urls), "--lease", "3s")


@pytest.mark.threads
def test_selfplay_gives_the_local_digest_and_the_worker_then_exits(redis, join, job):
    arguments, digest = job
    worker = join("anna", redis.url())
    result = run_json(*arguments, *through(redis.url()))
    assert (result["digest"], games_by(result, "anna")) == (digest, 300)
    worker.finish()


def test_a_duel_over_two_shards_gives_the_local_digest(new_redis, join, net):
    urls = [new_redis().url(), new_redis().url()]
    duel = ["duel", f"{net},sims=8", f"{net}@0,sims=4", "--games", 60]
    workers = [join("anna", *urls), join("bert", *reversed(urls))]
    assert run_json(*duel, *through(*urls))["digest"] == run_json(*duel)["digest"]
    for worker in workers:
        worker.finish()


def test_training_gives_the_local_weights(redis, join):
    join("anna", redis.url())
    pooled = run_json("train", "run", *TRAIN, "--iterations", 4, *through(redis.url()))
    local = run_json("train", "local", *TRAIN, "--iterations", 4)
    assert pooled["weights_sha256"] == local["weights_sha256"]
    assert recorded("anna") == recorded() >= 800


def test_redis_restarts_empty(redis, join, train):
    worker, manager = join("anna", redis.url()), train(redis.url())
    goes_on(manager)
    redis.stop()
    redis.start()
    ends_as_local(manager)
    assert worker.process.poll() in (None, 0), worker.stderr


def test_redis_fills_up_and_the_manager_says_so(redis, join, train):
    join("anna", redis.url())
    manager = train(redis.url())
    goes_on(manager)
    redis.call("CONFIG", "SET", "maxmemory", 1)
    manager.wait_for(lambda: "maxmemory" in manager.stderr, "the cause")
    redis.call("CONFIG", "SET", "maxmemory", 0)
    ends_as_local(manager)


def test_shards_share_the_workers_and_either_may_be_lost(new_redis, join, train):
    shards = [new_redis(), new_redis()]
    urls = [shard.url() for shard in shards]
    manager = train(*urls)

    def each_has(keys):
        return all(shard.call("KEYS", f"flipfarm:default:{keys}") for shard in shards)

    manager.wait_for(lambda: each_has("weights:*"), "weights on both shards")
    join("anna", *urls)
    join("bert", *urls)
    manager.wait_for(lambda: each_has("work:*"), "a worker on each shard")
    goes_on(manager)
    shards[0].stop()
    goes_on(manager)
    shards[0].start()
    shards[1].stop()
    ends_as_local(manager)


def test_a_late_worker_takes_over_from_a_killed_one(redis, join, train):
    first, manager = join("anna", redis.url()), train(redis.url())
    goes_on(manager)
    first.kill()
    join("bert", redis.url(), env={**os.environ, "XDG_CACHE_HOME": str(Path("empty").resolve())})
    ends_as_local(manager)
    assert recorded("anna") > 0
    assert recorded("bert") > 0


def test_a_killed_manager_resumes_with_the_same_worker(redis, join, train):
    worker, manager = join("anna", redis.url()), train(redis.url())
    goes_on(manager)
    manager.kill()
    manager = train(redis.url())
    goes_on(manager)
    assert worker.process.poll() is None
    ends_as_local(manager)


def test_sigterm_hands_games_back_without_waiting_for_the_lease(redis, start, join, net):
    # Games on a clock are never copied from a straggler, so only handing back can free them.
    duel = ["duel", f"{net},time=1ms", "random", "--games", ENDLESS, "--store", "store"]
    manager = start(*duel, *through(redis.url()), "--lease", "1h")
    first = join("anna", redis.url())
    manager.wait_for(lambda: recorded("anna", STORE), "a game")
    first.process.terminate()
    first.finish(130)
    goal = recorded("anna", STORE) + 200
    join("bert", redis.url())
    before_goal = f"SELECT count(*) FROM games WHERE {INDEX} < {goal}"
    manager.wait_for(lambda: query(STORE, before_goal) == goal, "the games that anna held")


def test_after_the_run_a_worker_exits_or_waits_as_told(redis, join, job):
    arguments, digest = job
    wait = ["--after-run", "wait"]
    stays = join("anna", redis.url(), more=wait)
    for _ in range(2):
        assert run_json(*arguments, *through(redis.url()))["digest"] == digest
    stays.process.terminate()
    stays.finish(130)

    late = join("bert", redis.url(), more=wait)
    join("carl", redis.url()).finish()
    result = run_json(*arguments, *through(redis.url()))
    assert (result["digest"], games_by(result, "bert")) == (digest, 300)
    assert late.process.poll() is None


def login(server, way, password=PASSWORD, in_url=PASSWORD_IN_URL):
    """The URL, options and environment that give the password in one way."""
    if way == "file":
        Path("password").write_text(f"{password}\r\n")
        return server.url(), ["--redis-password-file", "password"], os.environ
    if way == "variable":
        return server.url(), [], {**os.environ, VARIABLE: password}
    return server.url(password=in_url), [], os.environ


@pytest.mark.parametrize("way", ["file", "variable", "url"])
def test_a_password_is_used_and_never_shown_or_stored(new_redis, join, way):
    url, options, env = login(new_redis(PASSWORD), way)
    worker = join("anna", url, more=options, env=env)
    manager = run("train", "run", *TRAIN, "--iterations", 1, *through(url), *options, env=env)
    worker.finish()
    assert recorded("anna") >= 200
    shown = [manager.stdout, manager.stderr, worker.stdout, worker.stderr]
    shown += [run("status", "run").stdout, run("status", "run", "--json").stdout]
    shown += [path.read_text("latin-1") for path in Path("run").rglob("*") if path.is_file()]
    assert not [text for text in shown if "s3cret" in text]


@pytest.mark.parametrize("way", ["file", "variable", "url", "none"])
def test_a_wrong_password_is_refused_at_once_and_not_shown(new_redis, way):
    wrong = "" if way == "none" else "s3cret-wrong"
    url, options, env = login(new_redis(PASSWORD), way, wrong, wrong)
    for command in ["selfplay", "random", *through(url)], ["worker", "--redis", url]:
        result = fails(*command, *options, env=env, saying="password")
        assert "s3cret" not in result.stdout + result.stderr


def test_a_misplaced_url_is_refused_without_its_password(redis):
    url = redis.url(password="s3cret@s3cret")
    for command in ["worker", url], ["selfplay", "random", "--worker", url, url]:
        saying = f"unexpected argument 'redis://...@127.0.0.1:{redis.port}'"
        assert "s3cret" not in fails(*command, saying=saying).stderr


def test_without_redis_the_job_fails_with_the_cause(redis):
    redis.stop()
    saying = [redis.url(), "cannot connect to Redis"]
    fails("selfplay", "random", *through(redis.url()), "--patience", "1s", saying=saying, code=1)


def test_two_pools_share_a_redis_and_nothing_else(redis, join, train, job):
    arguments, digest = job
    first = join("anna", redis.url("one"))
    manager = train(redis.url("one"))
    goes_on(manager)
    second = join("bert", redis.url("two"))
    result = run_json(*arguments, *through(redis.url("two")))
    assert (result["digest"], games_by(result, "bert")) == (digest, 300)
    second.finish()
    prefixes = {tuple(key.split(":")[:2]) for key in redis.call("KEYS", "*")}
    assert prefixes == {("flipfarm", "one"), ("flipfarm", "two")}
    assert first.process.poll() is None
    ends_as_local(manager)
    assert recorded("bert") == 0


def test_a_second_manager_is_refused_and_the_first_goes_on(redis, join, train):
    join("anna", redis.url())
    manager = train(redis.url())
    goes_on(manager)
    fails("selfplay", "random", *through(redis.url()), saying=["another manager", "pool"])
    ends_as_local(manager)


def test_keys_and_memory_stay_bounded(redis, join, train):
    join("anna", redis.url())
    manager = train(redis.url())
    samples = []
    for _ in range(8):
        goes_on(manager, 5)
        samples.append(redis.key_bytes())
    manager.interrupt()
    early, late = samples[1:4], samples[-3:]
    assert min(map(len, late)) <= max(map(len, early))
    sizes = [[sum(sample.values()) for sample in part] for part in (early, late)]
    assert min(sizes[1]) <= 1.25 * max(sizes[0])


@pytest.mark.slow
def test_200_workers_record_each_game_once(redis, start, join, net):
    duel = ["duel", f"{net},sims=8", "random", "--games"]
    pool = [*through(redis.url()), "--store", "store"]
    workers = [join(f"w{number}", redis.url()) for number in range(200)]
    manager = start(*duel, ENDLESS, *pool)
    givers = "SELECT count(DISTINCT worker) FROM games"
    manager.wait_for(lambda: query(STORE, givers) == 200, "a game from every worker")
    manager.interrupt()

    before, last = recorded(ledger=STORE), query(STORE, f"SELECT max({INDEX}) FROM games")
    total = last // 2 * 2 + 2000
    result = run_json(*duel, total, *pool)
    assert result["digest"] == run_json(*duel, total)["digest"]
    assert before + games_by(result, "") == recorded(ledger=STORE) == total
    for worker in workers:
        worker.finish()
