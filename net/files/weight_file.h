// Models as safetensors files that name their architecture, format version and checksum.
#pragma once

#include "net/model.h"

// `file_hash`, which may be NULL, receives the SHA-256 of the whole file.
Model *weight_file_read(const char *path, Hash *file_hash, Error *error);
bool weight_file_write(const char *path, const Model *model, Hash *file_hash, Error *error);

Model *weight_file_parse(const void *data, size_t size, Error *error);
