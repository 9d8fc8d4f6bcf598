// Allocation that cannot fail. Every size that comes from input is capped before it gets here, and
// a run survives a crash at any moment, so running out of memory aborts the process.
#pragma once

#include <stddef.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#define NEVER_NULL __attribute__((returns_nonnull))

// For the start of main(): large blocks, such as models, then go back to the system when freed.
void memory_set_up(void);

// All results are released with free().
NEVER_NULL void *memory_new(size_t count, size_t size); // zeroed
NEVER_NULL void *memory_resize(void *memory, size_t count, size_t size);
NEVER_NULL char *memory_copy_text(const char *text);

// Zeroed and aligned to a cache line; on huge pages if large. For tables read at random.
NEVER_NULL void *memory_new_table(size_t count, size_t size);

// As free(), but the latest large tables, up to this many bytes, are kept for the next ones.
enum { MAX_SPARE_TABLE_BYTES = 72 << 20 };
void memory_free_table(void *table);

// Returns `items` with room for at least `needed` of them, growing *capacity geometrically.
void *memory_reserve(void *items, size_t *capacity, size_t needed, size_t size);

// For a library's own allocation that has failed.
_Noreturn void memory_exhausted(void);
