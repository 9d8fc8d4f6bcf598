// What `ssh -G` and `ssh-keygen -F` print. Only the parsers are called: nothing is started.
#include "cloud/ssh/known_hosts.h"
#include "tests/fuzz/support/fuzz.h"

enum { CONFIG, KNOWN_HOSTS, PARSERS };

static void use_settings(const SshConfig *config) {
    Error error = {0};
    Path path;
    for (const char *name = NULL; (name = ssh_config_next(config, "identityfile", name));)
        accepted(ssh_config_expand_path(config, name, &path, &error), &error);
    const char *list = ssh_config_get(config, "userknownhostsfile");
    for (const char *before = list; ssh_config_take_path(&list, &path); before = list)
        REQUIRE(list > before);
    Buffer algorithms = {0};
    known_hosts_list_algorithms(&(KnownHosts){.config = config}, &algorithms);
    known_hosts_list_algorithms(&(KnownHosts){.config = config, .wanted.type = "ssh-rsa"},
                                &algorithms);
    REQUIRE(!strstr(buffer_text(&algorithms), "-cert-"));
    buffer_free(&algorithms);
}

static void parse(Reader input) {
    int parser = reader_u8(&input) % PARSERS;
    Buffer printed = {0};
    buffer_put(&printed, input.data, input.left);
    if (parser == KNOWN_HOSTS) {
        KnownHosts known = {0};
        known_hosts_parse(&known, buffer_text(&printed), "file", false);
        for (size_t i = 0; i < known.count; i++)
            REQUIRE(*known.keys[i].family && *known.keys[i].fingerprint);
        known_hosts_free(&known);
        buffer_free(&printed);
        return;
    }
    Error error = {0};
    SshConfig config;
    if (accepted(ssh_config_parse("box", printed, &config, &error), &error))
        use_settings(&config);
    ssh_config_free(&config);
}

static void seed(void) {
    seed_text(CONFIG, "user me\nhostname box\nport 22\nidentityfile ~/%h-%r-${LANG}\n"
                      "userknownhostsfile /a b ~/c\nhostkeyalgorithms a-cert-v01,ssh-ed25519\n");
    seed_text(KNOWN_HOSTS, "# Host box found: line 1 REVOKED\nbox ED25519 SHA256:abc note\n"
                           "# Host box found: line 2 \nbox RSA SHA256:def\n");
}

const FuzzTarget TARGET = {parse, seed, "%%|%k|${|}|~/|none|CA|hostkeyalias ", 1500};
