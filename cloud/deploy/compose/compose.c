#include "cloud/deploy/compose/compose.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json.h"
#include "cloud/deploy/compose/containers.h"
#include "cloud/deploy/compose/manifest.h"
#include "cloud/deploy/compose/project.h"

#define POLL_SECONDS 0.3

static bool render(const Deployment *deployment, Buffer *text, Error *error) {
    (void)error;
    cJSON *manifest = compose_manifest(deployment->experiment, NULL);
    compose_manifest_print(manifest, text);
    cJSON_Delete(manifest);
    return true;
}

// A plain container, since Compose would make a network even for an experiment that is down. Its
// output is data, which Docker must not keep as a log.
static bool run_script(const Project *project, const char *script, FILE *input, FILE *output,
                       Error *error) {
    const Deployment *deployment = project->deployment;
    ComposeName volume = compose_volume(deployment->experiment);
    Path mount = path_format("%s:" DATA_FOLDER, volume.text);
    Path user = path_format("%d:%d", IMAGE_USER, IMAGE_USER);
    const char *image = json_text(compose_service(project->manifest, ROLE_MANAGER), "image");
    ToolCall find = {.words = WORDS("docker", "volume", "inspect", volume.text),
                     .stop = deployment->stop};
    ToolCall run = {WORDS("docker", "run", "--rm", "--interactive", "--network=none",
                          "--log-driver=none", "--cap-drop=ALL", "--user", user.text),
                    WORDS("--volume", mount.text, "--entrypoint=sh", image, "-c", script),
                    .input_file = input, .output_file = output, .stop = deployment->stop};
    return tool_run(&find, error) && tool_run(&run, error);
}

// A password that was generated before is kept, so that containers that did not change stay.
static bool describe(Project *project, Error *error) {
    const Experiment *experiment = project->deployment->experiment;
    const char *kept = json_text(
        json_get(compose_service(project->manifest, ROLE_REDIS), "environment"), PASSWORD_VARIABLE);
    Buffer password = {0};
    bool ok = true;
    if (*kept && experiment_has_redis(experiment))
        buffer_printf(&password, "%s", kept);
    else
        ok = experiment_password(experiment, &password, error);
    if (ok) {
        cJSON_Delete(project->manifest);
        project->manifest = compose_manifest(experiment, buffer_text(&password));
    }
    buffer_free(&password);
    return ok && project_save(project, error);
}

static bool find_manager(const Deployment *deployment, Container *manager, Error *error) {
    ContainerList list = {0};
    bool ok = compose_containers(deployment, &list, error);
    *manager = (Container){.state = "missing"};
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].role == ROLE_MANAGER)
            *manager = list.items[i];
    free(list.items);
    return ok;
}

static bool explain_manager(const Deployment *deployment, const Container *manager, Error *error) {
    Error ignored;
    tool_run(&(ToolCall){.words = WORDS("docker", "logs", "--tail=5", manager->name),
                         .log = deployment->log,
                         .stop = deployment->stop},
             &ignored);
    return error_set(error, ERROR_SYSTEM,
                     "the manager does not run (%s%s%s); correct the options and repeat `up`, or "
                     "use `down`",
                     manager->state, manager->detail[0] ? ": " : "", manager->detail);
}

// The health check ends the wait: it soon calls the manager either healthy or unhealthy.
static bool await_manager(const Deployment *deployment, Error *error) {
    for (Container manager; find_manager(deployment, &manager, error); clock_sleep(POLL_SECONDS)) {
        if (strcmp(manager.state, "finished") == 0 || strcmp(manager.detail, "healthy") == 0)
            return true;
        if (strcmp(manager.detail, "starting") != 0)
            return explain_manager(deployment, &manager, error);
    }
    return false;
}

// Creating the manager's container makes its volume. If the seed is refused, the description that
// came with it gives way to `*previous`, which may be NULL.
static bool plant_seed(Project *project, cJSON **previous, Error *error) {
    if (project_run(project, WORDS("up", "--no-start", "--no-recreate", "manager"), NULL, error) &&
        run_script(project, SEED_SCRIPT, project->deployment->seed, NULL, error))
        return true;
    if (*previous) {
        cJSON_Delete(project->manifest);
        project->manifest = *previous;
        *previous = NULL;
        Error ignored;
        project_save(project, &ignored);
    }
    return false;
}

// Workers start last: before the manager is back, they would take the end of a run that is being
// extended as theirs, and exit.
static bool start(Project *project, Error *error) {
    const Deployment *deployment = project->deployment;
    return project_run(project, WORDS("up", "--detach", "--remove-orphans", "manager"), NULL,
                       error) &&
           await_manager(deployment, error) &&
           project_run(project, WORDS("up", "--detach", "--no-deps", "worker"), NULL, error);
}

static bool up(const Deployment *deployment, Error *error) {
    Project project;
    bool ok = project_open(&project, deployment, false, error);
    cJSON *previous = cJSON_Duplicate(project.manifest, true);
    ok = ok && ((previous && !deployment->described) || describe(&project, error)) &&
         (!deployment->seed || plant_seed(&project, &previous, error)) && start(&project, error);
    cJSON_Delete(previous);
    project_close(&project);
    return ok;
}

static bool status(const Deployment *deployment, ContainerList *containers, Error *error) {
    Project project;
    bool ok = project_open(&project, deployment, true, error) &&
              compose_containers(deployment, containers, error);
    project_close(&project);
    return ok;
}

static bool scale(const Deployment *deployment, int workers, Error *error) {
    Project project;
    Container manager;
    bool ok = project_open(&project, deployment, true, error) &&
              find_manager(deployment, &manager, error);
    if (ok && strcmp(manager.state, "missing") == 0)
        ok = error_set(error, ERROR_INPUT, "%s is down; `up` starts it again",
                       deployment->experiment->name);
    if (ok) {
        cJSON *service = compose_service(project.manifest, ROLE_WORKER);
        cJSON_DeleteItemFromObjectCaseSensitive(service, "scale");
        cJSON_AddNumberToObject(service, "scale", workers);
        ok = project_save(&project, error) &&
             project_run(&project, WORDS("up", "--detach", "--no-deps", "--no-recreate", "worker"),
                         NULL, error);
    }
    project_close(&project);
    return ok;
}

static bool logs(const Deployment *deployment, Role role, FILE *out, Error *error) {
    Project project;
    bool ok = project_open(&project, deployment, true, error);
    if (ok && !compose_service(project.manifest, role))
        ok = error_set(error, ERROR_INPUT, "%s uses an existing Redis, whose logs are not here",
                       deployment->experiment->name);
    ok = ok && project_run(&project,
                           WORDS("logs", "--no-color",
                                 deployment->follow ? "--follow" : "--tail=all", ROLE_NAMES[role]),
                           out, error);
    project_close(&project);
    return ok;
}

static bool fetch(const Deployment *deployment, FILE *archive, Error *error) {
    Project project;
    bool ok = project_open(&project, deployment, true, error) &&
              run_script(&project, PACK_SCRIPT, NULL, archive, error);
    project_close(&project);
    return ok;
}

static bool down(const Deployment *deployment, Error *error) {
    Project project;
    bool ok =
        project_open(&project, deployment, true, error) &&
        project_run(&project,
                    WORDS("down", "--remove-orphans", deployment->delete_data ? "--volumes" : NULL),
                    NULL, error);
    if (ok && deployment->delete_data)
        project_forget(&project);
    project_close(&project);
    return ok;
}

const DeployTarget COMPOSE_TARGET = {render, up,    status, scale,
                                     logs,   fetch, down,   .is_host = false};
