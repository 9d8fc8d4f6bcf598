#include "cloud/deploy/compose/project.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json.h"
#include "cloud/deploy/compose/manifest.h"

enum { MAX_MANIFEST_BYTES = 8 << 20, OLDEST_MINOR_VERSION = 27 };

static bool read_manifest(Project *project, Error *error) {
    Buffer text = {0};
    bool ok = file_read(project->file.text, MAX_MANIFEST_BYTES, &text, error);
    project->manifest = ok ? json_parse_object(&text) : NULL;
    buffer_free(&text);
    return ok && ((compose_service(project->manifest, ROLE_MANAGER) &&
                   compose_service(project->manifest, ROLE_WORKER)) ||
                  error_set(error, ERROR_INPUT,
                            "%s is damaged; delete it and repeat `up` with its options, which "
                            "keeps the run",
                            project->file.text));
}

bool project_open(Project *project, const Deployment *deployment, bool must_exist, Error *error) {
    *project = (Project){.deployment = deployment};
    const char *name = deployment->experiment->name;
    Path config;
    if (!path_of_config(&config))
        return error_set(error, ERROR_INPUT, "set HOME, under which experiments are remembered");
    project->folder = path_format("%s/compose/%s", config.text, name);
    project->file = path_format("%s/compose.json", project->folder.text);
    if (path_exists(project->file.text))
        return read_manifest(project, error);
    return !must_exist ||
           error_set(error, ERROR_INPUT,
                     "there is no experiment '%s' in %s/compose; `flipfarm deploy compose up %s` "
                     "makes one",
                     name, config.text, name);
}

void project_close(Project *project) {
    cJSON_Delete(project->manifest);
}

bool project_save(const Project *project, Error *error) {
    Buffer text = {0};
    compose_manifest_print(project->manifest, &text);
    bool ok = folder_make(project->folder.text, error) &&
              (chmod(project->folder.text, S_IRWXU) == 0 ||
               error_errno(error, "cannot make %s private", project->folder.text)) &&
              file_write(project->file.text, text.data, text.size, error);
    buffer_free(&text);
    return ok;
}

void project_forget(const Project *project) {
    unlink(project->file.text);
    rmdir(project->folder.text);
}

// Older versions do not read files that follow the Compose specification.
static bool check_version(const char *version, Error *error) {
    char *rest;
    long major = strtol(version + strspn(version, "v"), &rest, 10);
    return major != 1 || *rest != '.' || strtol(rest + 1, NULL, 10) >= OLDEST_MINOR_VERSION ||
           error_set(error, ERROR_INPUT, "docker-compose %.*s is too old; install 1.%d or later",
                     (int)strcspn(version, "\r\n"), version, OLDEST_MINOR_VERSION);
}

static bool find_program(Project *project, Error *error) {
    Buffer version = {0};
    ToolCall call = {WORDS("docker", "compose"), WORDS("version", "--short"), .output = &version,
                     .stop = project->deployment->stop};
    bool plugin = tool_run(&call, error);
    call.prefix = WORDS("docker-compose");
    if (!plugin)
        buffer_clear(&version);
    bool ok = (plugin || tool_run(&call, error) ||
               error_prefix(error, "install Docker Compose; `docker compose` does not work")) &&
              check_version(buffer_text(&version), error);
    if (ok)
        project->program = plugin ? COMPOSE_PLUGIN : COMPOSE_STANDALONE;
    buffer_free(&version);
    return ok;
}

bool project_run(Project *project, const char *const *words, FILE *out, Error *error) {
    if (project->program == COMPOSE_UNKNOWN && !find_program(project, error))
        return false;
    const Deployment *deployment = project->deployment;
    ComposeName name = compose_project(deployment->experiment);
    bool plugin = project->program == COMPOSE_PLUGIN;
    const char *const *prefix = WORDS("docker", plugin ? "compose" : "docker-compose",
                                      "--project-name", name.text, "--file", project->file.text);
    return tool_run(&(ToolCall){prefix + !plugin, words, .output_file = out, .log = deployment->log,
                                .stop = deployment->stop},
                    error);
}
