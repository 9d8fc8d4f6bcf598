#include "tests/tools/faulty_learners.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

enum { POLICY_LOSS_AT = 12 }; // in a receipt

typedef enum { UNMATCHED, HUGE_NUMBER, NAN_LOSS, DIVERGES, SECOND_DIVERGES } Fault;

typedef struct {
    const TaskSource *source;
    Fault fault;
} Spoiler;

static bool next_task(void *context, uint32_t *index, Reader *input) {
    const TaskSource *source = ((const Spoiler *)context)->source;
    return source->next(source->context, index, input);
}

static void give_up(void *context, uint32_t index, const Error *cause) {
    const TaskSource *source = ((const Spoiler *)context)->source;
    source->give_up(source->context, index, cause);
}

// Gives the last line that has any planes a further one.
static void make_huge(Buffer *change) {
    size_t lines = 0, last = 0;
    for (size_t planes = 0; lines + planes * CHANGE_LINE < change->size; lines++) {
        planes += change->data[lines];
        last = change->data[lines] ? lines : last;
    }
    change->data[last]++;
    memset(buffer_extend(change, CHANGE_LINE), INT8_MAX, CHANGE_LINE);
}

static void finish(void *context, uint32_t index, Reader result, Reader addend,
                   const TaskCost *cost) {
    const Spoiler *spoiler = context;
    if (spoiler->fault == DIVERGES || (spoiler->fault == SECOND_DIVERGES && index == 1)) {
        give_up(context, index, &(Error){ERROR_SYSTEM, "training diverged, with a loss of 99"});
        return;
    }
    Buffer receipt = {0}, change = {0};
    buffer_put(&receipt, result.data, result.left);
    buffer_put(&change, addend.data, addend.left);
    if (spoiler->fault == UNMATCHED)
        change.data[change.size - 1] ^= 1;
    if (spoiler->fault == HUGE_NUMBER)
        make_huge(&change);
    if (spoiler->fault == NAN_LOSS)
        memcpy(receipt.data + POLICY_LOSS_AT, &(float){NAN}, sizeof(float));
    spoiler->source->finish_with_addend(spoiler->source->context, index,
                                        reader_of(receipt.data, receipt.size),
                                        reader_of(change.data, change.size), cost);
    buffer_free(&receipt);
    buffer_free(&change);
}

static bool run(Fault fault, void *runner, const TaskSource *source, Error *error) {
    TaskSource spoiled = {.next = next_task,
                          .give_up = give_up,
                          .context = &(Spoiler){source, fault},
                          .finish_with_addend = finish};
    return LEARNER_TASKS.run(runner, &spoiled, error);
}

static bool run_unmatched(void *runner, const TaskSource *source, Error *error) {
    return run(UNMATCHED, runner, source, error);
}

static bool run_huge(void *runner, const TaskSource *source, Error *error) {
    return run(HUGE_NUMBER, runner, source, error);
}

static bool run_nan_loss(void *runner, const TaskSource *source, Error *error) {
    return run(NAN_LOSS, runner, source, error);
}

static bool run_diverging(void *runner, const TaskSource *source, Error *error) {
    return run(DIVERGES, runner, source, error);
}

static bool run_second_diverging(void *runner, const TaskSource *source, Error *error) {
    return run(SECOND_DIVERGES, runner, source, error);
}

bool spoil_learners(const char *fault, TaskKind *kind) {
    static const TaskKind FAULTS[] = {{.name = "unmatched-change", .run = run_unmatched},
                                      {.name = "huge-change", .run = run_huge},
                                      {.name = "nan-loss", .run = run_nan_loss},
                                      {.name = "diverges", .run = run_diverging},
                                      {.name = "second-diverges", .run = run_second_diverging}};
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        if (strcmp(fault, FAULTS[i].name) == 0) {
            kind->run = FAULTS[i].run;
            return true;
        }
    }
    return false;
}
