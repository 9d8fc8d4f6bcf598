#include "farm/protocol/frame.h"

#include <string.h>
#include <xxhash.h>

// The first byte is in no UTF-8 text, so a banner cannot be taken for a frame.
static const uint8_t MAGIC[4] = {0xff, 'f', 'l', 'p'};

// The header has its own check, so that a damaged size is found without waiting for that much.
// Only the mark and the version keep their place and meaning in every version.
typedef struct {
    uint8_t magic[4];
    uint16_t version, type;
    uint32_t size;
    uint32_t header_check; // of the fields above
    uint64_t payload_check;
} Header;

_Static_assert(sizeof(Header) == FRAME_HEADER_BYTES, "a header has no padding");

static uint32_t header_checksum(const Header *header) {
    return (uint32_t)XXH3_64bits(header, offsetof(Header, header_check));
}

size_t frame_begin(Buffer *out, int type) {
    Header header = {.version = PROTOCOL_VERSION, .type = (uint16_t)type};
    memcpy(header.magic, MAGIC, sizeof MAGIC);
    buffer_put(out, &header, sizeof header);
    return out->size - sizeof header;
}

void frame_end(Buffer *out, size_t start) {
    Header header;
    memcpy(&header, out->data + start, sizeof header);
    header.size = (uint32_t)(out->size - start - sizeof header);
    header.header_check = header_checksum(&header);
    header.payload_check = XXH3_64bits(out->data + start + sizeof header, header.size);
    memcpy(out->data + start, &header, sizeof header);
}

void parser_free(Parser *parser) {
    buffer_free(&parser->bytes);
}

void parser_feed(Parser *parser, const void *data, size_t size) {
    buffer_drop_front(&parser->bytes, parser->used);
    parser->used = 0;
    buffer_put(&parser->bytes, data, size);
}

static size_t parser_left(const Parser *parser) {
    return parser->bytes.size - parser->used;
}

bool parser_is_mid_frame(const Parser *parser) {
    return parser->synchronised && parser_left(parser) > 0;
}

static bool parser_skip_banner(Parser *parser, Error *error) {
    while (!parser->synchronised && parser_left(parser) >= sizeof MAGIC) {
        parser->synchronised = memcmp(parser->bytes.data + parser->used, MAGIC, sizeof MAGIC) == 0;
        if (parser->synchronised)
            break;
        parser->used++;
        if (++parser->banner > MAX_BANNER_BYTES)
            return error_set(
                error, ERROR_SYSTEM,
                "the other side is not flipfarm: it sent over %d bytes of other output",
                MAX_BANNER_BYTES);
    }
    return true;
}

// Another version may have another check. If ours fits, it is the number that was damaged.
static bool header_is_of_other_version(Header header) {
    if (header.version == PROTOCOL_VERSION)
        return false;
    header.version = PROTOCOL_VERSION;
    return header.header_check != header_checksum(&header);
}

static bool header_is_sound(const Parser *parser, const Header *header, Error *error) {
    if (!parser->same_version && header_is_of_other_version(*header))
        return error_set(error, ERROR_INPUT,
                         "the other side speaks protocol version %d and this program %d; use one "
                         "version of flipfarm everywhere",
                         header->version, PROTOCOL_VERSION);
    if (header->header_check != header_checksum(header))
        return error_set(error, ERROR_SYSTEM, "a message has a corrupt header");
    if (header->size > MAX_FRAME_BYTES)
        return error_set(error, ERROR_SYSTEM, "a message of %u bytes is over the limit of %d",
                         header->size, MAX_FRAME_BYTES);
    return true;
}

ParseResult parser_next(Parser *parser, Frame *frame, Error *error) {
    if (!parser_skip_banner(parser, error))
        return PARSE_FAILED;
    Header header;
    if (parser_left(parser) < sizeof header)
        return PARSE_MORE;
    memcpy(&header, parser->bytes.data + parser->used, sizeof header);
    if (!header_is_sound(parser, &header, error))
        return PARSE_FAILED;
    if (parser_left(parser) < sizeof header + header.size)
        return PARSE_MORE;
    const uint8_t *payload = parser->bytes.data + parser->used + sizeof header;
    if (header.payload_check != XXH3_64bits(payload, header.size)) {
        error_set(error, ERROR_SYSTEM, "a message is corrupt");
        return PARSE_FAILED;
    }
    parser->used += sizeof header + header.size;
    parser->same_version = true;
    *frame = (Frame){header.type, reader_of(payload, header.size)};
    return PARSE_FRAME;
}
