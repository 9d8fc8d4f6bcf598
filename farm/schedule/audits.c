#include "farm/schedule/audits.h"

#include "base/memory.h"

void claims_push(Claims *claims, Claim claim) {
    claims->items =
        memory_reserve(claims->items, &claims->capacity, claims->count + 1, sizeof claim);
    claims->items[claims->count++] = claim;
}

void claims_drop(Claims *claims, int64_t author) {
    for (size_t i = claims->count; i-- > 0;)
        if (claims->items[i].author == author)
            claims->items[i] = claims->items[--claims->count];
}

void audits_free(Audits *audits) {
    free(audits->waiting.items);
    free(audits->leased);
    free(audits->early);
    *audits = (Audits){0};
}

Claim *audits_find(Audits *audits, int auditor, int64_t author, size_t most) {
    size_t held = 0;
    for (size_t i = 0; audits->waiting.count > 0 && i < audits->leased_count; i++)
        held += audits->leased[i].auditor == auditor;
    for (size_t i = audits->waiting.count; held < most && i-- > 0;)
        if (audits->waiting.items[i].author != author)
            return &audits->waiting.items[i];
    return NULL;
}

void audits_add_leased(Audits *audits, Claim claim, int auditor, double due) {
    audits->leased = memory_reserve(audits->leased, &audits->leased_capacity,
                                    audits->leased_count + 1, sizeof *audits->leased);
    audits->leased[audits->leased_count++] = (struct Audit){claim, auditor, due};
}

void audits_lease(Audits *audits, Claim *waiting, int auditor, double due) {
    audits_add_leased(audits, *waiting, auditor, due);
    *waiting = audits->waiting.items[--audits->waiting.count];
}

static Claim audits_remove(Audits *audits, size_t place) {
    Claim claim = audits->leased[place].claim;
    audits->leased[place] = audits->leased[--audits->leased_count];
    return claim;
}

bool audits_finish(Audits *audits, int auditor, uint32_t index, Claim *claim) {
    for (size_t i = 0; i < audits->leased_count; i++) {
        if (audits->leased[i].auditor == auditor && audits->leased[i].claim.index == index) {
            *claim = audits_remove(audits, i);
            return true;
        }
    }
    return false;
}

void audits_take_back(Audits *audits, int auditor) {
    for (size_t i = audits->leased_count; i-- > 0;)
        if (audits->leased[i].auditor == auditor)
            claims_push(&audits->waiting, audits_remove(audits, i));
}

void audits_drop(Audits *audits, int64_t author) {
    claims_drop(&audits->waiting, author);
    for (size_t i = audits->leased_count; i-- > 0;)
        if (audits->leased[i].claim.author == author)
            audits_remove(audits, i);
}

bool audits_take_stranded(Audits *audits, bool may_wait, double now, Claim *claim) {
    if (!may_wait && audits->leased_count == 0 && audits->waiting.count > 0) {
        *claim = audits->waiting.items[--audits->waiting.count];
        return true;
    }
    for (size_t i = 0; i < audits->leased_count; i++) {
        if (audits->leased[i].due < now) {
            *claim = audits_remove(audits, i);
            return true;
        }
    }
    return false;
}
