"""The user's SSH configuration is obeyed: jump hosts, proxies, algorithms and keys."""

import os
import subprocess
from pathlib import Path

import pytest

from support import fails, run, sshd, wait_for
from support.ssh_jobs import SHORT, on, play

TRUST = "--trust-new-hosts"
BOX = ("--worker", "ssh://my_box?threads=1")


def configure(rig, host, *lines):
    """The lines are for `host` alone, as my_box. The user's own known hosts stay out of it."""
    own = [f"HostName {host.address}", f"Port {host.port}", *lines]
    rig.config.write_text(
        "\n".join(["Host my_box", *own, "Host *", "UserKnownHostsFile /dev/null", ""])
    )


def through(rig, host, *jumps):
    """For the host's own address, which a client that skips the jump would reach directly."""
    hops = ",".join(f"{sshd.USER}@{jump.endpoint}" for jump in jumps)
    rig.config.write_text(
        f"UserKnownHostsFile /dev/null\nHost {host.address}\nProxyJump {hops}\n",
    )
    return on(rig, host)


@pytest.mark.threads
def test_a_jump_host_is_never_bypassed(rig, start):
    jump, host = rig.add_host(), rig.add_host(address="127.0.0.2")
    options = through(rig, host, jump)
    play(*options)
    run("clean", *options)
    assert (jump.logins, host.logins) == (2, 2)
    jump.stop()
    job = start(*SHORT, *options)
    job.wait_for(lambda: "Connection refused" in job.stderr, "the complaint")
    assert "ProxyJump" in job.stderr
    assert host.logins == 2
    jump.start()
    job.finish()
    assert (jump.logins, host.logins) == (3, 3)


def test_a_chain_of_jump_hosts_gets_our_options_whatever_their_paths(tmp_path, rig):
    first, second = rig.add_host(), rig.add_host(address="127.0.0.3")
    host = rig.add_host(address="127.0.0.2")
    through(rig, host, first, second)
    odd = tmp_path / """it's 100% "odd" $(touch oops)"""
    odd.mkdir()
    options = ["--worker", host.url(threads=1)]
    for option, path in zip(rig.options[::2], rig.options[1::2], strict=True):
        options += [option, Path(path).rename(odd / Path(path).name)]
    play(*options)
    assert (first.logins, second.logins, host.logins) == (1, 1, 1)
    assert not Path("oops").exists()


def test_the_key_of_a_jump_host_is_checked(rig):
    jump, host = rig.add_host(known=False), rig.add_host(address="127.0.0.2")
    options = through(rig, host, jump)
    rig.config.write_text("StrictHostKeyChecking no\n" + rig.config.read_text())
    fails(*SHORT, *options, saying=["ProxyJump", TRUST])
    play(*options, TRUST)
    with rig.known_hosts.open("a") as file:
        file.write(f"@revoked * {jump.public_key}\n")
    fails(*SHORT, *options, TRUST, saying=["ProxyJump", "revoked"])
    assert (jump.logins, host.logins) == (1, 1)


def test_a_circle_of_jumps_is_refused(rig):
    host = rig.add_host()
    rig.config.write_text("Host 127.0.0.1\nProxyJump 127.0.0.2\nHost *\nProxyJump 127.0.0.1\n")
    fails(*SHORT, *on(rig, host), saying="in a circle")


def test_a_proxy_under_match_and_include(rig):
    jump, host = rig.add_host(), rig.add_host()
    ssh = f"ssh -F none -i {rig.key} -o UserKnownHostsFile={rig.known_hosts} -p {jump.port}"
    Path("more").write_text(f"ProxyCommand {ssh} -W %h:%p 127.0.0.1\n")
    configure(rig, host, "Match final host 127.0.0.1", f"Include {Path('more').resolve()}")
    play(*BOX, *rig.options)
    assert jump.logins == 1


def test_a_failing_proxy_is_quoted_and_a_mute_one_ends_with_us(rig, start):
    host = rig.add_host()
    rig.config.write_text("ProxyCommand sh -c 'echo no way to %h >&2'\n")
    said = ["ProxyCommand", "no way to 127.0.0.1"]
    job = start(*SHORT, *on(rig, host))
    job.wait_for(lambda: all(text in job.stderr for text in said), "the complaint")
    job.interrupt()
    rig.config.write_text("ProxyCommand sh -c 'echo $$ >started; mv started pid; exec sleep 600'\n")
    job = start(*SHORT, *on(rig, host))
    job.wait_for(Path("pid").exists, "the proxy")
    job.interrupt()
    assert not Path("/proc", Path("pid").read_text().strip()).exists()
    assert host.logins == 0


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("Ciphres aes256-ctr", "ciphres"),
        ("ProxyCommand true\nProxyUseFdpass yes", "ProxyUseFdpass"),
        ("MACs umac-64@openssh.com", "umac-64"),
        ("HostKeyAlgorithms ssh-ed25519-cert-v01@openssh.com", "HostKeyAlgorithms"),
    ],
)
def test_a_line_that_cannot_be_obeyed_is_refused(rig, line, saying):
    host = rig.add_host()
    rig.config.write_text(line + "\n")
    fails(*SHORT, *on(rig, host), saying=saying)


def test_algorithms_and_the_local_address(rig):
    host = rig.add_host(settings=["LogLevel DEBUG"])
    rig.config.write_text(
        "Ciphers -chacha*,aes128*,*gcm*,aes256*\nKexAlgorithms ^ecdh-sha2-nistp384\n"
        "MACs -*etm*,*256*\nBindAddress 127.0.0.7\nAddressFamily inet\n"
        "Compression yes\nRekeyLimit 256K\n"
    )
    play(*on(rig, host))
    for text in [
        "aes192-ctr MAC: hmac-sha2-512",
        "algorithm: ecdh-sha2-nistp384",
        "from 127.0.0.7",
    ]:
        assert text in host.log
    assert "compression: zlib" in host.log
    assert host.log.count("SSH2_MSG_NEWKEYS received") > 1


def test_a_missing_interface_is_not_replaced_by_another(rig, start):
    host = rig.add_host()
    rig.config.write_text("BindInterface no-vpn0\n")
    job = start(*SHORT, *on(rig, host))
    job.wait_for(lambda: "from no-vpn0" in job.stderr, "the complaint")
    assert host.logins == 0


def test_rsa_keys_and_their_required_size(rig, start):
    rig.public_key = sshd.make_key(rig.key, "rsa")
    host = rig.add_host(known=False, settings=[f"HostKey {rig.key}"])
    rig.known_hosts.write_text(f"[127.0.0.1]:{host.port} {rig.public_key}\n")
    play(*on(rig, host))
    rig.config.write_text("RequiredRSASize 4096\n")
    job = start(*SHORT, *on(rig, host))
    job.wait_for(lambda: "cannot set up" in job.stderr, "the complaint")
    assert host.logins == 1


def test_identities_only_keeps_the_agents_other_keys_back(rig, tmp_path):
    host = rig.add_host()
    sshd.make_key(tmp_path / "other")
    options = (*BOX, "--known-hosts", rig.known_hosts, "--ssh-config", rig.config)
    socket = tmp_path / "agent"
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_for(socket.exists, "the agent")
            environment = {**os.environ, "SSH_AUTH_SOCK": str(socket)}
            subprocess.run(["ssh-add", "-q", rig.key], env=environment, check=True)
            for line in ["IdentitiesOnly yes", "IdentityAgent none"]:
                configure(rig, host, line, "IdentityFile other")
                fails(*SHORT, *options, env=environment, saying="refused every key")
            named = f"IdentityFile {rig.key}.pub"
            configure(rig, host, "IdentitiesOnly yes", f"IdentityAgent {socket}", named)
            play(*options)
        finally:
            agent.kill()


def test_a_users_certificate(rig):
    authority = sshd.make_key(Path("authority"))
    host = rig.add_host()
    host.authorize(f"cert-authority {authority}")
    signing = ["-s", "authority", "-I", "test", "-n", sshd.USER, f"{rig.key}.pub"]
    subprocess.run(["ssh-keygen", "-q", *signing], check=True)
    play(*on(rig, host))


def test_a_manager_without_ssh_is_told_what_to_install(rig):
    environment = {**os.environ, "PATH": str(Path.cwd())}
    fails(*SHORT, *on(rig, rig.add_host()), env=environment, saying="openssh-client")
