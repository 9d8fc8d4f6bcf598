// Training examples as a safetensors file. docs/nets.md describes its tensors.
#pragma once

#include <stdatomic.h>

#include "net/files/safetensors.h"
#include "net/train/trainer.h"

enum { MAX_SAMPLES = 100000000 };

// `samples` may have up to MAX_SAMPLES; each is asked for once for each tensor, so that none needs
// to be held. `notes` has at most 8 entries, and `stop` may be NULL.
bool sample_file_write(const char *path, int size, const Batch *samples, const Note *notes,
                       const atomic_bool *stop, Error *error);
