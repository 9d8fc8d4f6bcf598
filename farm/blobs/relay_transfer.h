// One model passed from host to host over TCP: the receiver connects and says the token, and the
// source answers with the packed model. These calls block, so they belong on threads of their own.
#pragma once

#include <stdatomic.h>

#include "farm/protocol/protocol.h"
#include "net/model.h"

// The longest that either side spends on the bytes of a handover, however they trickle.
double handover_seconds(const Handover *handover);

// Opens a free port on the handover's address alone, and notes it there. Does not block.
// Returns the listening socket, or -1.
int handover_listen(Handover *handover, Error *error);

// Sends the model to the first caller with the token. Closes the listener before it does, and on
// failure.
bool handover_serve(int listener, const Handover *handover, const Model *model,
                    const atomic_bool *stop, Error *error);

// The model, checked against the hash.
Model *handover_fetch(const Handover *handover, const atomic_bool *stop, Error *error);

// model_unpack(), and the check.
Model *model_unpack_expected(const Buffer *packed, Hash hash, Error *error);
