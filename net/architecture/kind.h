// A kind of net: its architecture with every size. Users name one as `pattern2` or `resnet:4x32`.
#pragma once

#include "base/error.h"
#include "net/kernels/convolution.h"

enum { MAX_BLOCKS = 20 };

typedef enum { NET_PATTERN, NET_RESNET, NET_PATTERN2 } NetFamily;

typedef struct {
    NetFamily family;
    int size;             // of the board
    int blocks, channels; // of a resnet
} NetKind;

typedef struct {
    char text[40];
} KindName;

// The error says what is allowed.
bool kind_parse(const char *name, int size, NetKind *kind, Error *error);
bool kind_of_resnet(long blocks, long channels, int size, NetKind *kind, Error *error);

// In full: `resnet` gives "resnet:4x32".
KindName kind_name(NetKind kind);

bool kind_equal(NetKind a, NetKind b);

static inline bool kind_is_resnet(NetKind kind) {
    return kind.family == NET_RESNET;
}
