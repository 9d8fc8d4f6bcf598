// The smallest net takes tens of kilobytes, where most mutations would miss the header. So an input
// stands for a safetensors file in short: the u32 size of the data, the JSON header, a zero byte,
// and a pattern that is repeated to make the data.
#pragma once

#include "base/file.h"
#include "tests/fuzz/support/fuzz.h"

enum { MAX_EXPANDED_BYTES = 1 << 21 };

#define TENSOR_WORDS "\"shape\":|\"dtype\":|\"data_offsets\":|null|1e999|-1|.5|2147483648|[[|{}"

void tensors_expand(Reader input, Buffer *file);

// Adds the short form of a file, with data of zeros.
void tensors_seed(int first_byte, const char *path);
