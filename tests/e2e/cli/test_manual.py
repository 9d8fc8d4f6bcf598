"""The installed man page and completions, in real man, bash and zsh."""

import contextlib
import os
import re
import subprocess

import pytest

from support import need, run
from support.installing import install_build, need_programs
from support.shells import BASH_COMPLETION, Shell

pytestmark = pytest.mark.no_sanitizer

OPTION = r"--[a-z][\w-]*"


@pytest.fixture(scope="module")
def share(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("prefix")
    install_build(prefix)
    return prefix / "share"


@pytest.fixture(scope="module")
def options_in_help():
    """Each command's options."""
    listing = run("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    names = re.findall(r"^  (\S+(?: \S+)?)(?:  |$)", listing, re.MULTILINE)
    assert {"train", "cloud create", "deploy compose"} <= set(names)
    helps = {name: run("help", *name.split()).stdout for name in names}
    return {name: set(re.findall(rf"(?m)^  ({OPTION})", text)) for name, text in helps.items()}


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, share, tmp_path_factory):
    need_programs(request.param)
    need(BASH_COMPLETION.exists(), "the package bash-completion is not installed")
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("folder")
    (folder / "trained").mkdir()
    for name in ["transcripts.txt", "my hosts"]:
        (folder / name).touch()
    with contextlib.closing(Shell(request.param, share, home, folder)) as started:
        yield started


def test_the_man_page_has_every_command_and_option_and_no_warning(share, options_in_help):
    need_programs("man")
    shown = subprocess.run(
        ["man", "--warnings=w", "flipfarm"],
        env={**os.environ, "MANPATH": str(share / "man"), "MANWIDTH": "80", "LC_ALL": "C.UTF-8"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (shown.returncode, shown.stderr) == (0, "")
    page = shown.stdout
    assert run("--version").stdout.strip() in page
    assert "--trainer 'python3" in " ".join(page.split()), "examples can be pasted"

    def section(title):
        return re.search(rf"(?ms)^{title}\n(.*?)^ {{0,{title.count('   ') * 3}}}\S", page)[1]

    for name, options in options_in_help.items():
        text = section(f"   flipfarm {name}") + section("OPTIONS")
        if "WORKERS" in text:
            text += section("WORKERS")
        assert set(re.findall(rf"(?m)^ {{7}}({OPTION})", text)) >= options, name


def test_every_command_and_exactly_its_options_are_offered(shell, options_in_help):
    for name, options in options_in_help.items():
        family, _, word = name.rpartition(" ")
        assert word in shell.listing(f"flipfarm {family} ").split()
        listing = shell.listing(f"flipfarm {name} --")
        assert set(re.findall(rf"(?m)^{OPTION}", listing)) == options, name


# Each line has a | where Tab is pressed, and then what that adds.
LINES = [
    "tou|rnament ",
    "--vers|ion ",
    "--size 6 --json sel|fplay ",
    "hel|p ",
    "help tou|rnament ",
    "help cloud cr|eate ",
    "help duel --ga|",
    "cloud del|ete ",
    "deploy ku|bernetes ",
    "deploy compose fe|tch ",
    "deploy compose --workers 2 sc|ale ",
    "deploy compose up tra|",
    "deploy compose logs demo --role wo|rker ",
    "duel a b --jso|n ",
    "duel a b --evaluator bl|as ",
    "duel a b --evaluator=re|ference ",
    "train run --net res|net ",
    "convert a b --from gg|f ",
    "play random --from tran|scripts.txt ",
    "duel a b --games tra|",
    "perft tra|",
    "status tra|ined/",
    "convert a tran|scripts.txt ",
    "convert a b tran|",
    "train run --hosts my|\\ hosts ",
    "train run --config=tran|scripts.txt ",
    "duel mini|max ",
    "duel gtp:x --games 4 gre|edy ",
    "duel random --json trai|ned/",
    "duel nb|oard:",
    "tournament a b c per|fect ",
    "evaluate a --against random --against ran|dom ",
    "train run --worker th|reads:",
    "train run --worker ssh://a --worker ss|h://",
    "train run --worker=red|is://",
    "train run --worker gce:|//",
    "solve -- --js|",
    "nonsense --js|",
]


def test_tab_completes(shell):
    typed = [f"flipfarm {line.partition('|')[0]}" for line in LINES]
    wanted = [f"flipfarm {line.replace('|', '')}" for line in LINES]
    assert [shell.complete(line) for line in typed] == wanted
