// TensorBoard's event files: checksummed records, each with one `Event` in protobuf's encoding.
#pragma once

#include "base/bytes.h"

// Times are in seconds since 1970.
void event_put_header(Buffer *file, double time);
void event_put_scalar(Buffer *file, double time, uint64_t step, const char *tag, float value);
