#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

// Left alone, glibc raises both thresholds when a large block is freed, and each thread's arena
// then keeps the space of several models.
void memory_set_up(void) {
    mallopt(M_MMAP_THRESHOLD, HUGE_PAGE);
    mallopt(M_TRIM_THRESHOLD, 2 * HUGE_PAGE);
}

_Noreturn void memory_exhausted(void) {
    fputs("flipfarm: out of memory\n", stderr);
    abort();
}

static void *checked(void *memory) {
    if (!memory)
        memory_exhausted();
    return memory;
}

void *memory_new(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size) {
    return checked(reallocarray(memory, MAX(count, 1), size));
}

char *memory_copy_text(const char *text) {
    return checked(strdup(text));
}

void *memory_new_table(size_t count, size_t size) {
    size_t bytes = MAX(count * size, 1);
    size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : CACHE_LINE;
    bytes = (bytes + alignment - 1) / alignment * alignment;
    void *memory = checked(aligned_alloc(alignment, bytes));
    if (alignment == HUGE_PAGE)
        madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t size) {
    if (needed <= *capacity)
        return items;
    *capacity = MAX(needed, 2 * *capacity);
    return memory_resize(items, *capacity, size);
}
