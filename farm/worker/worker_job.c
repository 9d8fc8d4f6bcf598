#include "farm/worker/worker_job.h"

#include "base/memory.h"

void task_output_free(TaskOutput *output) {
    for (size_t i = 0; i < output->large_count; i++)
        blob_release(output->large[i].blob);
    free(output->large);
    buffer_free(&output->results);
    buffer_free(&output->failures);
}

WorkerJob *worker_job_new(uint64_t tag, const TaskKind *kind, const JobNotice *notice) {
    WorkerJob *job = memory_new(1, sizeof *job);
    job->tag = tag;
    job->priority = notice->priority;
    job->kind = kind;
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

void worker_job_take(WorkerJob *job, uint32_t *index, Buffer *input) {
    Reader rest = reader_of(job->queue.data + job->front, job->queue.size - job->front);
    *index = reader_u32(&rest);
    Reader bytes = part_take(&rest);
    buffer_clear(input);
    buffer_put(input, bytes.data, bytes.left);
    job->front = job->queue.size - rest.left;
    job->queued--;
}
