// The framing of the worker protocol: versioned, size-capped and checksummed. No I/O.
#pragma once

#include "base/bytes.h"

enum {
    PROTOCOL_VERSION = 3,
    FRAME_HEADER_BYTES = 24,
    MAX_FRAME_BYTES = 1 << 20,  // of a payload
    MAX_BANNER_BYTES = 1 << 16, // of other output before the first frame
};

typedef struct {
    int type;
    Reader payload; // valid until the parser is next fed
} Frame;

// Append the payload to `out` between these two calls. `start` is what frame_begin() returned.
size_t frame_begin(Buffer *out, int type);
void frame_end(Buffer *out, size_t start);

// Starts as {0}.
typedef struct {
    Buffer bytes;
    size_t used;   // of `bytes`
    size_t banner; // bytes skipped before the first frame
    bool synchronised;
    bool same_version; // a whole frame has shown it
} Parser;

typedef enum { PARSE_FRAME, PARSE_MORE, PARSE_FAILED } ParseResult;

void parser_free(Parser *parser);
void parser_feed(Parser *parser, const void *data, size_t size);
ParseResult parser_next(Parser *parser, Frame *frame, Error *error);

// Whether input that ended now would end inside a frame.
bool parser_is_mid_frame(const Parser *parser);
