#include "cli/gce/manager_options.h"

#include <string.h>
#include <sys/utsname.h>

#include "cloud/gce/machine_type.h"

#define FIELD(name) offsetof(ManagerOptions, name)

const Option MANAGER_OPTIONS[] = {
    {"manager-type", OPTION_TEXT, FIELD(machine_type), "TYPE",
     .help = "Of this machine's CPU family; without it, e2-standard-4, or on Arm t2a-standard-4"},
    {"manager-disk-size", OPTION_INT, FIELD(disk_size), "GB", "20", "It holds the run", 10, 65536},
    {"manager-price", OPTION_REAL, FIELD(price), "X", NULL, "As --price, for the manager's VM",
     1e-6, 1e6},
    {"service-account", OPTION_TEXT, FIELD(account), "ADDRESS",
     .help = "The manager's; without it, flipfarm-manager in the project"},
    {0},
};

// The accounts of a project such as example.com:name end in name.example.com.
static Path usual_account(const char *project) {
    const char *colon = strchr(project, ':');
    return colon ? path_format("flipfarm-manager@%s.%.*s.iam.gserviceaccount.com", colon + 1,
                               (int)(colon - project), project)
                 : path_format("flipfarm-manager@%s.iam.gserviceaccount.com", project);
}

bool manager_options_vm(const ManagerOptions *options, const VmSpec *workers, const Scope *scope,
                        VmSpec *spec, Path *account, Error *error) {
    *account =
        options->account ? path_format("%s", options->account) : usual_account(scope->project);
    const char *text = account->text;
    if (!strchr(text, '@') || text[0] == '-' ||
        text[strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789-_.@")])
        return error_set(
            error, ERROR_INPUT,
            "--service-account: expected NAME@PROJECT.iam.gserviceaccount.com, not '%.200s'", text);
    struct utsname here;
    uname(&here);
    *spec = *workers;
    spec->machine_type = options->machine_type                  ? options->machine_type
                         : strcmp(here.machine, "aarch64") == 0 ? "t2a-standard-4"
                                                                : "e2-standard-4";
    spec->disk_size = options->disk_size;
    spec->spot = false;
    if (!vm_spec_check(spec, error))
        return error_prefix(error, "--manager-type");
    const char *cpu = machine_type_of(spec->machine_type).cpu;
    if (strcmp(cpu, machine_type_of(workers->machine_type).cpu) != 0)
        spec->image = NULL;
    return strcmp(cpu, here.machine) == 0 ||
           error_set(error, ERROR_INPUT,
                     "--manager-type: the manager is this very program, for %s, and %s is %s",
                     here.machine, spec->machine_type, cpu);
}
