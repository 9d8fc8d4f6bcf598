#include "net/train/change.h"

#include <string.h>

#include "base/cpu.h"
#include "base/memory.h"
#include "base/random.h"

enum { MAX_PLANES = 3 };

_Static_assert(MAX_CHANGE *MAX_CHANGES <= 0x7f7f7f, "a sum fits its planes");

size_t change_most_bytes(size_t lines) {
    return lines * (1 + MAX_PLANES * CHANGE_LINE);
}

void change_begin(Buffer *change, size_t lines) {
    memset(buffer_extend(change, lines), 0, lines);
}

// Moves the lowest digits of `numbers` to `plane`. Returns whether anything is left.
CPU_CLONES static bool take_plane(int32_t *restrict numbers, int8_t *restrict plane) {
    int32_t left = 0;
    for (int i = 0; i < CHANGE_LINE; i++) {
        int32_t higher = (numbers[i] + 128) >> 8;
        plane[i] = (int8_t)(numbers[i] - 256 * higher);
        left |= numbers[i] = higher;
    }
    return left != 0;
}

void change_put(Buffer *change, size_t line, const int32_t *numbers) {
    static const int32_t ZEROS[CHANGE_LINE];
    int32_t rest[CHANGE_LINE];
    memcpy(rest, numbers, sizeof rest);
    for (bool more = memcmp(rest, ZEROS, sizeof rest) != 0; more; change->data[line]++)
        more = take_plane(rest, (int8_t *)buffer_extend(change, CHANGE_LINE));
}

CPU_CLONES static void add_planes(const int8_t *restrict planes, int count,
                                  int32_t *restrict numbers) {
    for (int i = 0; i < CHANGE_LINE; i++)
        numbers[i] += planes[i];
    for (size_t plane = 1; plane < (size_t)count; plane++)
        for (size_t i = 0; i < CHANGE_LINE; i++)
            numbers[i] += planes[plane * CHANGE_LINE + i] * (1 << 8 * plane);
}

static size_t count_planes(const uint8_t *widths, size_t lines) {
    size_t planes = 0;
    for (size_t line = 0; line < lines; line++)
        planes += widths[line];
    return planes;
}

CPU_CLONES static int32_t weigh_plane(const int8_t *restrict plane,
                                      const int16_t *restrict factors) {
    int32_t sum = 0;
    for (int i = 0; i < CHANGE_LINE; i++)
        sum += (int16_t)plane[i] * factors[i];
    return sum;
}

static bool is_within(const int8_t *planes, int count, int32_t limit) {
    int32_t numbers[CHANGE_LINE] = {0}, largest = 0;
    add_planes(planes, count, numbers);
    for (int i = 0; i < CHANGE_LINE; i++)
        largest = MAX(largest, abs(numbers[i]));
    return largest <= limit;
}

bool change_check(Reader change, size_t lines, uint32_t count, uint32_t *fingerprint,
                  Error *error) {
    const uint8_t *widths = reader_take(&change, lines);
    if (!widths || change.left != count_planes(widths, lines) * CHANGE_LINE)
        return error_set(error, ERROR_SYSTEM, "the change has the wrong size");
    // Odd factors, so that no single wrong number goes unseen.
    int16_t factors[CHANGE_LINE];
    Random random = {0};
    for (int i = 0; i < CHANGE_LINE; i++)
        factors[i] = (int16_t)(random_below(&random, INT16_MAX) | 1);
    int32_t limit = MAX_CHANGE * (int32_t)MIN(count, (uint32_t)MAX_CHANGES);
    const int8_t *planes = (const int8_t *)change.data;
    *fingerprint = 0;
    for (size_t line = 0; line < lines; line++) {
        int width = widths[line];
        if (width == 0)
            continue;
        if (width > MAX_PLANES || (width > 1 && !is_within(planes, width, limit)))
            return error_set(error, ERROR_SYSTEM, "the change is larger than training can make");
        uint32_t factor = (uint32_t)random_u64(&(Random){line}) | 1;
        for (; width > 0; width--, planes += CHANGE_LINE, factor <<= 8)
            *fingerprint += factor * (uint32_t)weigh_plane(planes, factors);
    }
    return true;
}

ChangeSum change_sum_open(const Reader *changes, size_t count, size_t lines, size_t first_line) {
    ChangeSum sum = {memory_new(count, sizeof *sum.parts), count, first_line};
    for (size_t i = 0; i < count; i++) {
        const uint8_t *widths = changes[i].data;
        size_t skipped = lines + count_planes(widths, first_line) * CHANGE_LINE;
        sum.parts[i] = (struct ChangePart){widths, (const int8_t *)widths + skipped};
    }
    return sum;
}

void change_sum_close(ChangeSum *sum) {
    free(sum->parts);
}

bool change_sum_next(ChangeSum *sum, int32_t *numbers) {
    memset(numbers, 0, CHANGE_LINE * sizeof *numbers);
    bool found = false;
    for (struct ChangePart *part = sum->parts; part < sum->parts + sum->count; part++) {
        int width = part->widths[sum->line];
        if (width == 0)
            continue;
        add_planes(part->planes, width, numbers);
        part->planes += (size_t)width * CHANGE_LINE;
        found = true;
    }
    sum->line++;
    return found;
}

void change_add(const Reader *changes, size_t count, size_t lines, Buffer *sum) {
    ChangeSum parts = change_sum_open(changes, count, lines, 0);
    change_begin(sum, lines);
    int32_t numbers[CHANGE_LINE];
    for (size_t line = 0; line < lines; line++)
        if (change_sum_next(&parts, numbers))
            change_put(sum, line, numbers);
    change_sum_close(&parts);
}
