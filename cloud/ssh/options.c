#include "cloud/ssh/options.h"

#define FIELD(name) offsetof(SshOptions, name)

const Option SSH_OPTIONS[] = {
    {"hosts", OPTION_LIST, FIELD(hosts_files), "FILE",
     .help = "SSH workers, one a line, such as me@box?threads=8; changes take effect as it runs"},
    {"ssh-key", OPTION_TEXT, FIELD(key_file), "FILE",
     .help = "The private key; without it, the agent's keys and the usual files are tried"},
    {"known-hosts", OPTION_TEXT, FIELD(known_hosts), "FILE",
     .help = "The hosts' public keys, instead of ~/.ssh/known_hosts"},
    {"ssh-config", OPTION_TEXT, FIELD(config), "FILE", .help = "Read instead of ~/.ssh/config"},
    {"trust-new-hosts", OPTION_FLAG, FIELD(trust_new_hosts),
     .help = "Accept and record the key of a host not seen before; a changed key is still refused"},
    {"worker-program", OPTION_LIST, FIELD(programs), "FILE",
     .help = "A flipfarm-worker to upload to hosts of the CPU family that it was built for"},
    {0},
};
