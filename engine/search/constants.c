#include "engine/search/constants.h"

#include <string.h>

_Static_assert(SEARCH_CONSTANT_COUNT <= 32, "each has a bit");

#define USUAL_VALUE(index, name, type, usual, ...) (float)(usual),
#define USE(index, name, type, usual, least, most, use, help) use,

const Option CONSTANT_OPTIONS[] = {SEARCH_CONSTANTS(CONSTANT_OPTION){0}};
const Option MCTS_OPTIONS[] = {MCTS_CONSTANTS(CONSTANT_OPTION){0}};
const float USUAL_CONSTANTS[] = {SEARCH_CONSTANTS(USUAL_VALUE)};

static void change(SearchConstants *constants, int constant, float value) {
    if (value == USUAL_CONSTANTS[constant])
        return;
    if (!constants->changed)
        memcpy(constants->values, USUAL_CONSTANTS, sizeof constants->values);
    constants->changed |= 1U << constant;
    constants->values[constant] = value;
}

SearchConstants constants_from(const Option *table, const ConstantOptions *options) {
    SearchConstants constants = {0};
    for (int i = 0; table[i].name; i++) {
        const ConstantOption *value = &options->values[i];
        change(&constants, i,
               table[i].type == OPTION_INT ? (float)value->whole : (float)value->real);
    }
    return constants;
}

ConstantUse constant_use(SearchConstant constant) {
    static const ConstantUse USES[] = {SEARCH_CONSTANTS(USE)};
    return USES[constant];
}

bool constants_change_mcts(const SearchConstants *constants) {
    for (int i = 0; constants->changed >> i; i++)
        if (constants->changed >> i & 1 && constant_use((SearchConstant)i) != FOR_ALPHABETA)
            return true;
    return false;
}

void constants_encode(const SearchConstants *constants, Buffer *out) {
    buffer_put_u8(out, (uint8_t)__builtin_popcount(constants->changed));
    for (int i = 0; i < SEARCH_CONSTANT_COUNT; i++) {
        if (!(constants->changed >> i & 1))
            continue;
        buffer_put_string(out, CONSTANT_OPTIONS[i].name);
        buffer_put_f32(out, constants->values[i]);
    }
}

// False for NaN.
static bool is_allowed(const Option *option, float value) {
    return value >= (float)option->min && value <= (float)option->max &&
           (option->type != OPTION_INT || value == (float)(int)value);
}

bool constants_decode(Reader *reader, SearchConstants *constants) {
    *constants = (SearchConstants){0};
    const Option *later = CONSTANT_OPTIONS;
    int count = reader_u8(reader);
    for (int i = 0; i < count; i++) {
        char name[32] = "";
        reader_string(reader, name, sizeof name);
        float value = reader_f32(reader);
        const Option *option = option_find(later, name);
        if (!option || !is_allowed(option, value))
            return false;
        change(constants, (int)(option - CONSTANT_OPTIONS), value);
        later = option + 1;
    }
    return count > 0 && count == __builtin_popcount(constants->changed);
}
