#include "farm/worker/addends.h"

#include "base/memory.h"

void addends_free(Addends *addends) {
    for (size_t i = 0; i < addends->count; i++)
        buffer_free(&addends->items[i].bytes);
    free(addends->items);
    *addends = (Addends){0};
}

static bool addends_take(Addends *addends, uint32_t index, Addend *addend) {
    for (size_t i = 0; i < addends->count; i++) {
        if (addends->items[i].index == index) {
            *addend = addends->items[i];
            addends->items[i] = addends->items[--addends->count];
            return true;
        }
    }
    return false;
}

void addends_put(Addends *addends, Addend addend) {
    Addend earlier;
    if (addends_take(addends, addend.index, &earlier))
        buffer_free(&earlier.bytes);
    addends->items =
        memory_reserve(addends->items, &addends->capacity, addends->count + 1, sizeof addend);
    addends->items[addends->count++] = addend;
}

bool addends_move(Addends *from, uint32_t index, Addends *to) {
    Addend addend;
    bool found = addends_take(from, index, &addend);
    if (found)
        addends_put(to, addend);
    return found;
}
