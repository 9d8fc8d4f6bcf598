"""Which host keys are trusted: revocations, aliases and certificates, with real sshd."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from support import fails, sshd
from support.ssh_jobs import SHORT, on, play

TRUST = "--trust-new-hosts"


def keygen(*words):
    subprocess.run(["ssh-keygen", "-q", *words], check=True, capture_output=True)


def hashed(line):
    Path("hashed").write_text(line)
    keygen("-H", "-f", "hashed")
    return Path("hashed").read_text()


def refuses(rig, host, *options, saying):
    before = host.logins
    result = fails(*SHORT, *on(rig, host), *options, saying=saying)
    assert host.logins == before
    return result.stderr


REVOCATIONS = {
    "plain": lambda host: f"@revoked {host.known_hosts_line}",
    "hashed": lambda host: f"@revoked {hashed(host.known_hosts_line)}",
    "any host": lambda host: f"@revoked * {host.public_key} stolen\n",
    "a pattern": lambda host: f"  @revoked\tother,[127.0.0.?]:*\t{host.public_key}",
    "no port": lambda host: f"@revoked 127.0.0.1 {host.public_key}\n",
    "from Windows": lambda host: f"\ufeff@revoked * {host.public_key}\r\n",
}


@pytest.mark.parametrize("how", REVOCATIONS)
def test_a_revoked_key_is_refused_whether_listed_or_new(rig, how):
    host = rig.add_host()
    line = REVOCATIONS[how](host)
    for text in [f"{line}\n{host.known_hosts_line}", line]:
        rig.known_hosts.write_bytes(text.encode())
        refuses(rig, host, TRUST, saying=["is revoked in", str(rig.known_hosts)])
        assert rig.known_hosts.read_bytes() == text.encode()
    fails("clean", *on(rig, host), code=1, saying="is revoked in")


def test_revocations_of_other_keys_and_hosts_do_not_count(rig):
    host = rig.add_host()
    with rig.known_hosts.open("a") as file:
        file.write(f"@revoked * {rig.public_key}\n@revoked *,!*127.0.0.1* {host.public_key}\n")
        file.write(f"not a line\n# @revoked * {host.public_key}\n")
    play(*on(rig, host))


@pytest.mark.parametrize(
    "setting",
    [
        "GlobalKnownHostsFile /missing {marked}",
        "UserKnownHostsFile {known} {marked}",
        "KnownHostsCommand /bin/echo @revoked %H %t %K",
        "RevokedHostKeys {key}",
        "RevokedHostKeys {krl}",
    ],
)
def test_every_source_of_revocations_counts(rig, setting):
    host = rig.add_host()
    marked, key, krl = Path("bad keys").resolve(), host.folder / "host_key.pub", Path("krl")
    marked.write_text(f"@revoked * {host.public_key}\n")
    keygen("-k", "-f", krl, key)
    line = setting.format(marked=f'"{marked}"', known=rig.known_hosts, key=key, krl=krl)
    rig.config.write_text(f"{line}\nUserKnownHostsFile {rig.known_hosts}\n")
    options = ("--worker", host.url(threads=1), "--ssh-key", rig.key, "--ssh-config", rig.config)
    fails(*SHORT, *options, saying="is revoked in")
    assert host.logins == 0


def test_a_list_of_revoked_keys_spares_others_and_must_be_there(rig):
    host = rig.add_host()
    rig.config.write_text("RevokedHostKeys krl\n")
    refuses(rig, host, saying=["RevokedHostKeys", "krl"])
    keygen("-k", "-f", "krl", f"{rig.key}.pub")
    play(*on(rig, host))


def test_a_key_from_a_command(rig):
    host = rig.add_host(known=False)
    rig.config.write_text(f"KnownHostsCommand /bin/echo %H {host.public_key}\n")
    play(*on(rig, host))


def test_a_host_key_alias_names_the_key(rig):
    host = rig.add_host()
    rig.config.write_text("HostKeyAlias rack-1\nHashKnownHosts yes\n")
    rig.known_hosts.write_text(f"{host.known_hosts_line}rack-1 {rig.public_key}\n")
    said = refuses(rig, host, TRUST, saying="host key has changed")
    advice = re.search(r"ssh-keygen -R '.*?' -f '.*?'", said)[0]
    subprocess.run(shlex.split(advice), check=True, capture_output=True)
    refuses(rig, host, saying=["under the name rack-1", TRUST])
    rig.known_hosts.write_text("")
    play(*on(rig, host), TRUST)
    assert "rack-1" not in rig.known_hosts.read_text()
    keygen("-F", "rack-1", "-f", rig.known_hosts)
    play(*on(rig, host))


def test_the_known_one_of_several_keys_is_asked_for(rig):
    second = sshd.make_key(Path("second"), "ecdsa")
    host = rig.add_host(known=False, settings=[f"HostKey {Path('second').resolve()}"])
    rig.known_hosts.write_text(f"[127.0.0.1]:{host.port} {second}\n")
    play(*on(rig, host))


def certified_host(rig, *signing, key="host_key", settings=()):
    """A host whose certificate is signed by an authority, which is all that known_hosts lists."""
    host = rig.add_host(known=False, settings=settings)
    host.stop()
    authority = sshd.make_key(Path("authority"))
    key = host.folder / key
    keygen("-s", "authority", "-h", "-I", "test", "-n", "127.0.0.1", *signing, f"{key}.pub")
    host.settings.append(f"HostCertificate {key}-cert.pub")
    rig.known_hosts.write_text(f"@cert-authority * {authority}\n")
    return host.start()


def test_a_certificate_is_enough_until_its_authority_is_revoked(rig):
    host = certified_host(rig)
    trusted = rig.known_hosts.read_text()
    play(*on(rig, host))
    assert rig.known_hosts.read_text() == trusted
    rig.known_hosts.write_text(trusted + trusted.replace("@cert-authority", "@revoked"))
    refuses(rig, host, TRUST, saying="revoked")


@pytest.mark.parametrize("flaw", [("-V", "20200101:20200102"), ("-n", "other")], ids=" ".join)
def test_a_flawed_certificate_gets_advice_that_works(rig, flaw):
    host = certified_host(rig, *flaw)
    refuses(rig, host, saying=["ssh could not confirm", f"add {TRUST}"])
    play(*on(rig, host), TRUST)
    play(*on(rig, host))


def host_with_second_key_certified(rig, kind):
    second = Path("second").resolve()
    sshd.make_key(second, kind)
    return certified_host(rig, key=second, settings=[f"HostKey {second}"])


@pytest.mark.parametrize("source", ["known_hosts", "command", "keys", "krl"])
def test_a_revoked_authority_is_refused_whether_the_key_is_listed_or_new(rig, source):
    host = certified_host(rig)
    revocation = rig.known_hosts.read_text().replace("@cert-authority", "@revoked")
    Path("marked").write_text(revocation)
    keygen("-k", "-f", "krl", "authority.pub")
    settings = {
        "command": "KnownHostsCommand /bin/cat marked",
        "keys": "RevokedHostKeys authority.pub",
        "krl": "RevokedHostKeys krl",
    }
    rig.config.write_text(settings.get(source, ""))
    for listed in [host.known_hosts_line, ""]:
        text = listed + (revocation if source == "known_hosts" else "")
        rig.known_hosts.write_text(text)
        refuses(rig, host, TRUST, saying="the authority that signed it is revoked")
        assert rig.known_hosts.read_text() == text


def test_a_revoked_authority_of_a_second_key_is_refused(rig):
    host = host_with_second_key_certified(rig, "ecdsa")
    rig.known_hosts.write_text(rig.known_hosts.read_text().replace("@cert-authority", "@revoked"))
    refuses(rig, host, TRUST, saying="the authority that signed it is revoked")


def test_another_revoked_authority_does_not_count(rig):
    host = certified_host(rig)
    rig.known_hosts.write_text(f"@revoked * {rig.public_key}\n")
    refuses(rig, host, saying=f"add {TRUST}")
    play(*on(rig, host), TRUST)
    rig.key.chmod(0o644)  # which ssh will not log in with
    play(*on(rig, host))


@pytest.mark.parametrize("kind", ["ecdsa", "rsa"])
def test_a_certificate_for_any_of_the_keys_is_enough(rig, kind):
    host = host_with_second_key_certified(rig, kind)
    trusted = rig.known_hosts.read_text()
    play(*on(rig, host))
    play(*on(rig, host), TRUST)
    assert rig.known_hosts.read_text() == trusted


def test_an_authority_from_a_command(rig):
    host = certified_host(rig)
    Path(f"keys of {host.port}").write_text(rig.known_hosts.read_text())
    rig.known_hosts.write_text("")
    rig.config.write_text('KnownHostsCommand /bin/cat "keys of %p"\n')
    play(*on(rig, host))
    assert rig.known_hosts.read_text() == ""


def test_a_certificate_vouches_for_its_own_key_alone(rig):
    certified, other = certified_host(rig), rig.add_host(known=False)
    Path("route").write_text(
        f"grep -qx ssh /proc/$PPID/comm && cd '{certified.folder}' || cd '{other.folder}'\n"
        f'exec {sshd.SSHD} -i -f "$PWD/sshd_config" -E "$PWD/log"\n'
    )
    rig.config.write_text("ProxyCommand /bin/sh route\n")
    trusted = rig.known_hosts.read_text()
    refuses(rig, other, TRUST, saying="is not the one that ssh confirmed")
    assert certified.logins == 1
    assert rig.known_hosts.read_text() == trusted
