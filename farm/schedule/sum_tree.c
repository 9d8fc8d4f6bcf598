#include "farm/schedule/sum_tree.h"

#include "base/memory.h"

void sum_tree_free(SumTree *tree) {
    for (size_t i = 0; i < tree->count; i++) {
        buffer_free(&tree->sums[i]->tasks);
        free(tree->sums[i]);
    }
    free((void *)tree->sums);
    blob_list_free(&tree->received);
    buffer_free(&tree->losses);
    *tree = (SumTree){.numbers = tree->numbers};
}

Sum *sum_tree_add(SumTree *tree, int worker, uint64_t connection, int64_t author) {
    Sum *sum = memory_new(1, sizeof *sum);
    *sum = (Sum){tree->numbers++, .worker = worker, .connection = connection, .author = author};
    tree->sums =
        (Sum **)memory_reserve((void *)tree->sums, &tree->capacity, tree->count + 1, sizeof(Sum *));
    return tree->sums[tree->count++] = sum;
}

Sum *sum_tree_find(const SumTree *tree, uint32_t number) {
    uint32_t place = number - (tree->numbers - (uint32_t)tree->count);
    return place < tree->count ? tree->sums[place] : NULL;
}

Sum *sum_tree_open(const SumTree *tree, uint64_t connection) {
    for (size_t i = tree->count; i-- > 0;)
        if (tree->sums[i]->stage == STAGE_OPEN && tree->sums[i]->connection == connection)
            return tree->sums[i];
    return NULL;
}

static int count_index(const Buffer *indexes, uint32_t index) {
    int count = 0;
    for (Reader rest = reader_of(indexes->data, indexes->size); rest.left > 0;)
        count += reader_u32(&rest) == index;
    return count;
}

void sum_tree_add_task(const SumTree *tree, Sum *sum, uint32_t index, uint32_t fingerprint) {
    int losses = count_index(&tree->losses, index);
    buffer_put_u32(&sum->tasks, index);
    sum->task_count++;
    sum->fingerprint += fingerprint;
    sum->losses = MAX(sum->losses, losses);
}

bool sum_has_task(const Sum *sum, uint32_t index) {
    return count_index(&sum->tasks, index) > 0;
}

void sum_add_part(Sum *sum, Sum *part) {
    sum->parts[sum->part_count++] = part;
    sum->task_count += part->task_count;
    sum->fingerprint += part->fingerprint;
    sum->depth = MAX(sum->depth, part->depth + 1);
    sum->leaves += MAX(part->leaves, 1);
    part->stage = STAGE_INSIDE;
}

void sum_tree_receive(SumTree *tree, Sum *sum, Blob *blob) {
    sum->stage = STAGE_RECEIVED;
    sum->relay.hash = blob_hash(blob);
    blob_list_add(&tree->received, blob);
}

void sum_tree_drop(SumTree *tree, Sum *sum) {
    if (sum->stage == STAGE_RECEIVED)
        blob_list_remove(&tree->received, sum->relay.hash);
    sum->stage = STAGE_GONE;
}

void sum_tree_taint(SumTree *tree, int64_t author) {
    for (size_t i = 0; i < tree->count; i++) {
        Sum *sum = tree->sums[i];
        sum->is_tainted |= sum->author == author;
        for (int k = 0; k < sum->part_count; k++)
            sum->is_tainted |= sum->parts[k]->is_tainted;
        // The catch reopens its tasks, which others may finish before anyone looks here again.
        if (sum->is_tainted && sum->part_count == 0)
            sum_tree_drop(tree, sum);
    }
}

bool sum_tree_is_in(const SumTree *tree) {
    for (size_t i = 0; i < tree->count; i++) {
        const Sum *sum = tree->sums[i];
        if (sum->stage != STAGE_GONE && sum->stage != STAGE_INSIDE &&
            (sum->stage != STAGE_RECEIVED || sum->is_tainted))
            return false;
    }
    return true;
}
