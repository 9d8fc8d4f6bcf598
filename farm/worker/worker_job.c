#include "farm/worker/worker_job.h"

#include <string.h>

#include "base/memory.h"

void task_output_free(TaskOutput *output) {
    for (size_t i = 0; i < output->large_count; i++)
        blob_release(output->large[i].blob);
    free(output->large);
    buffer_free(&output->results);
    buffer_free(&output->failures);
    addends_free(&output->addends);
}

WorkerJob *worker_job_new(uint64_t tag, const TaskKind *kind, const JobNotice *notice) {
    WorkerJob *job = memory_new(1, sizeof *job);
    job->tag = tag;
    job->priority = notice->priority;
    job->kind = kind;
    job->most_threads = notice->most_threads;
    job->width = kind->width ? kind->width(notice->spec) : 1;
    job->is_fleeting = notice->is_fleeting;
    buffer_put(&job->spec, notice->spec.data, notice->spec.left);
    for (Reader hashes = notice->blobs; hashes.left > 0;)
        reader_copy(&hashes, job->hashes[job->blob_count++].bytes, HASH_SIZE);
    job->references = 1;
    return job;
}

void worker_job_release(WorkerJob *job) {
    if (!job || atomic_fetch_sub(&job->references, 1) > 1)
        return;
    for (size_t i = 0; i < job->blob_count; i++)
        blob_release(job->blobs[i]);
    task_output_free(&job->output);
    buffer_free(&job->spec);
    buffer_free(&job->queue);
    for (size_t i = 0; i < job->input_count; i++)
        buffer_free(&job->inputs[i].bytes);
    free(job->inputs);
    buffer_free(&job->arriving);
    addends_free(&job->addends);
    blob_list_free(&job->sums);
    free(job);
}

void worker_job_queue(WorkerJob *job, Assign assign) {
    if (job->front > job->queue.size / 2) {
        buffer_drop_front(&job->queue, job->front);
        job->front = 0;
    }
    for (uint32_t i = 0; i < assign.count; i++) {
        buffer_put_u32(&job->queue, assign.first + i);
        part_put(&job->queue, part_take(&assign.inputs));
    }
    job->queued += assign.count;
}

void worker_job_queue_arrived(WorkerJob *job, uint32_t index) {
    job->inputs = memory_reserve(job->inputs, &job->input_capacity, job->input_count + 1,
                                 sizeof *job->inputs);
    job->inputs[job->input_count++] = (struct LargeInput){index, job->arriving};
    job->arriving = (Buffer){0};
    job->queued++;
}

void worker_job_take(WorkerJob *job, uint32_t *index, Buffer *input) {
    job->queued--;
    if (job->input_count > 0) {
        buffer_free(input);
        *index = job->inputs[0].index;
        *input = job->inputs[0].bytes;
        memmove(job->inputs, job->inputs + 1, --job->input_count * sizeof *job->inputs);
        return;
    }
    Reader rest = reader_of(job->queue.data + job->front, job->queue.size - job->front);
    *index = reader_u32(&rest);
    Reader bytes = part_take(&rest);
    buffer_clear(input);
    buffer_put(input, bytes.data, bytes.left);
    job->front = job->queue.size - rest.left;
}
