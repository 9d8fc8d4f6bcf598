// Audits of long tasks. They are chosen as the tasks go out and run beside them, since a job ends
// only when its audits have. Once the author's result is in, they are audits like any other.
#include "base/memory.h"
#include "farm/manager/manager.h"

enum { TASKS_FOR_FIRST_AUDIT = 16 }; // so that a farm's first job is not run twice

static const double GRACE_SECONDS = 0.1;

static uint64_t audit_gap(const ActiveJob *job) {
    return ((uint64_t)job->setup->audit_every + 1) / 2;
}

static EarlyAudit *find_audit(const Audits *audits, uint32_t index) {
    for (size_t i = 0; i < audits->early_count; i++)
        if (audits->early[i].index == index)
            return &audits->early[i];
    return NULL;
}

static void remove_audit(Audits *audits, EarlyAudit *audit) {
    *audit = audits->early[--audits->early_count];
}

static bool could_audit(const Peer *peer, ActiveJob *job, int64_t author) {
    return peer->threads > 0 && peer->id != author && peer_may_audit(peer, job) &&
           !schedule_part(job->schedule, peer->number)->declined;
}

static bool has_auditor(const Manager *manager, ActiveJob *job, int64_t author) {
    for (size_t i = 0; i < manager->peer_count; i++)
        if (could_audit(manager->peers[i], job, author))
            return true;
    return false;
}

bool long_audits_have_auditor(const Manager *manager, ActiveJob *job) {
    const Claims *waiting = &job->audits.waiting;
    for (size_t i = 0; i < waiting->count; i++)
        if (has_auditor(manager, job, waiting->items[i].author))
            return true;
    return false;
}

static void lease_audit(Manager *manager, ActiveJob *job, EarlyAudit *audit, double now) {
    int64_t author = manager->peers[audit->author]->id;
    for (size_t i = 0; audit->auditor == NO_AUDITOR && i < manager->peer_count; i++) {
        Peer *peer = manager->peers[(i + job->tag) % manager->peer_count];
        if (!could_audit(peer, job, author) ||
            !scheduler_repeat(manager->scheduler, job->schedule, peer->number, audit->index, now))
            continue;
        peer_assign(peer, job, audit->index, 1);
        audit->auditor = peer->number;
        audit->due =
            now + scheduler_overdue_seconds(manager->scheduler, job->schedule, peer->number);
    }
}

static bool is_due_audit(Peer *author, ActiveJob *job) {
    if (++author->long_unaudited >= audit_gap(job))
        return true;
    if (!(job->plan.features & ~author->long_sampled) ||
        job->first_audits >= MAX(job->plan.shape.tasks / TASKS_FOR_FIRST_AUDIT, 1))
        return false;
    job->first_audits++;
    return true;
}

void long_audits_sample(Peer *author, ActiveJob *job, uint32_t index) {
    Manager *manager = author->manager;
    Audits *audits = &job->audits;
    if (author->in_process || !job->plan.shape.is_pure || job->setup->audit_every == 0 ||
        schedule_is_done(job->schedule, index) || find_audit(audits, index) ||
        !is_due_audit(author, job))
        return;
    author->long_sampled |= job->plan.features;
    author->long_unaudited = 0;
    audits->early = memory_reserve(audits->early, &audits->early_capacity, audits->early_count + 1,
                                   sizeof(EarlyAudit));
    EarlyAudit *audit = &audits->early[audits->early_count++];
    *audit = (EarlyAudit){index, author->number, .auditor = NO_AUDITOR};
    if ((++manager->long_unrefereed >= REFEREE_EVERY || !has_auditor(manager, job, author->id)) &&
        !manager_is_refereeing(manager, true)) {
        manager->long_unrefereed = 0;
        audit->auditor = BY_REFEREE;
        active_job_refer(job, (Claim){index, .author = NO_AUTHOR});
    }
    lease_audit(manager, job, audit, manager_now(manager));
}

// An author whose result is no longer needed is waited for only so long, and audited again soon.
void long_audits_tend(Manager *manager, ActiveJob *job, double now) {
    Audits *audits = &job->audits;
    for (size_t i = audits->early_count; i-- > 0;) {
        EarlyAudit *audit = &audits->early[i];
        if (!audit->is_overtaken) {
            lease_audit(manager, job, audit, now);
        } else if (now > audit->due) {
            manager->peers[audit->author]->long_unaudited = audit_gap(job) * 3 / 4;
            remove_audit(audits, audit);
        }
    }
}

// Two results that differ are referred in any case, unless the task was reopened between them.
static void take_claim(Peer *author, ActiveJob *job, const EarlyAudit *audit, Claim claim) {
    if (audit->is_run) {
        if (!hash_equal(audit->result, claim.result))
            active_job_refer(job, claim);
        else if (!author->was_caught && peer_may_audit(author->manager->peers[audit->auditor], job))
            author->trusted |= job->plan.features;
    } else if (audit->auditor == BY_REFEREE) {
        active_job_refer(job, claim);
    } else if (audit->auditor == NO_AUDITOR) {
        claims_push(&job->audits.waiting, claim);
    } else {
        audits_add_leased(&job->audits, claim, audit->auditor, audit->due);
    }
}

void long_audits_take(Peer *peer, ActiveJob *job, Claim claim) {
    EarlyAudit *audit = find_audit(&job->audits, claim.index);
    if (!audit)
        return;
    if (peer->number == audit->author) {
        take_claim(peer, job, audit, claim);
        remove_audit(&job->audits, audit);
        return;
    }
    if (peer->number == audit->auditor) {
        audit->is_run = true;
        audit->result = claim.result;
    }
    if (!audit->is_overtaken)
        audit->due = peer->heard + job->schedule->task_seconds + GRACE_SECONDS;
    audit->is_overtaken = true;
}

void long_audits_release(Peer *peer, ActiveJob *job, uint32_t index) {
    Audits *audits = &job->audits;
    for (size_t i = audits->early_count; i-- > 0;) {
        EarlyAudit *audit = &audits->early[i];
        if (index != ALL_TASKS && index != audit->index)
            continue;
        if (audit->author == peer->number) {
            peer->long_unaudited = audit_gap(job);
            remove_audit(audits, audit);
        } else if (audit->auditor == peer->number) {
            audit->auditor = NO_AUDITOR;
            audit->is_run = false;
        }
    }
}
