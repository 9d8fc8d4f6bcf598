#include "tests/support/farm_rig.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/memory.h"
#include "farm/manager/transport.h"
#include "tests/support/suite.h"

static void keep_line(void *context, const char *line) {
    Rig *rig = context;
    pthread_mutex_lock(&rig->mutex);
    buffer_printf(&rig->log, "%s\n", line);
    pthread_mutex_unlock(&rig->mutex);
}

Rig *rig_open(KindList *kinds, int audit_every) {
    Error error;
    Rig *rig = memory_new(1, sizeof *rig);
    *rig = (Rig){ledger_open(NULL, DATABASE_WRITE, &error), .blob = blob_of_bytes("not a net", 9),
                 .kinds = kinds};
    ASSERT_OK(rig->ledger);
    pthread_mutex_init(&rig->mutex, NULL);
    FarmSetup setup = {rig->ledger, kernels_builtin(), kinds[MANAGER], .log = {keep_line, rig},
                       .audit_every = audit_every};
    rig->farm = farm_open(&setup, &error);
    ASSERT_OK(rig->farm);
    return rig;
}

void rig_close(Rig *rig) {
    farm_close(rig->farm);
    for (int host = 1; host <= rig->hosts; host++) {
        pthread_join(rig->threads[host], NULL);
        close(rig->setups[host].input);
    }
    ledger_close(rig->ledger);
    blob_release(rig->blob);
    buffer_free(&rig->log);
    pthread_mutex_destroy(&rig->mutex);
    free(rig);
}

static void *serve(void *setup) {
    worker_serve(setup, &(Error){0});
    return NULL;
}

int rig_start_host(Rig *rig, int threads, uint64_t mib) {
    int host = ++rig->hosts, ends[2];
    ck_assert_int_le(host, MAX_HOSTS);
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    WorkerSetup *setup = &rig->setups[host];
    *setup = (WorkerSetup){ends[1],
                           ends[1],
                           threads,
                           .kernels = kernels_builtin(),
                           .kinds = rig->kinds[host],
                           .memory_bytes = mib * MIB};
    ck_assert_int_eq(pthread_create(&rig->threads[host], NULL, serve, setup), 0);
    return ends[0];
}

void rig_attach_host(Rig *rig, int stream, const char *address) {
    Error error;
    char name[32];
    snprintf(name, sizeof name, "host %d", rig->hosts);
    Site site = {0};
    ASSERT_OK(!address || site_make("lan", address, &site, &error));
    farm_locate(rig->farm, name, &site);
    ck_assert(farm_attach(rig->farm, name, stream));
    AWAIT(strcmp(report_of(rig, rig->hosts).state, "ready") == 0);
}

void rig_add_host(Rig *rig, int threads, uint64_t mib) {
    rig_attach_host(rig, rig_start_host(rig, threads, mib), NULL);
}

void rig_cut_off(const Rig *rig, int host) {
    shutdown(rig->setups[host].input, SHUT_RDWR);
}

WorkerReport report_of(const Rig *rig, int host) {
    size_t count;
    WorkerReport *reports = farm_workers(rig->farm, &count), report = reports[host - 1];
    free(reports);
    return report;
}

int count_in_log(Rig *rig, const char *text) {
    int count = 0;
    pthread_mutex_lock(&rig->mutex);
    for (const char *at = buffer_text(&rig->log); (at = strstr(at, text)); at++)
        count++;
    pthread_mutex_unlock(&rig->mutex);
    return count;
}

JobOutcome assert_job_fails(Rig *rig, ActiveJob *job, ErrorKind kind, const char *text) {
    Error error;
    JobOutcome outcome;
    ASSERT_FAILS(farm_wait(rig->farm, job, (Progress){0}, &outcome, &error), kind, text);
    farm_release(rig->farm, job);
    return outcome;
}

void assert_only_caught(Rig *rig, int culprit, const char *cause) {
    for (int host = 1; host <= rig->hosts; host++)
        ck_assert_str_eq(report_of(rig, host).state, host == culprit ? "set aside" : "ready");
    ck_assert_msg(strstr(report_of(rig, culprit).last_error, cause), "%s",
                  report_of(rig, culprit).last_error);
    ck_assert_uint_eq(farm_caught(rig->farm), 1);
}
