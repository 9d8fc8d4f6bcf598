// What a command must repeat to go on with a stored tuning, beside the terms of any store.
#pragma once

#include "farm/ledger/ledger.h"
#include "farm/tune/spsa.h"

// Raised by any change that gives a step other players or openings.
enum { TUNING_VERSION = 1 };

// Records the plan but for its games, or names how it differs from that of the stored ones.
bool tuning_terms_agree(Ledger *ledger, const SpsaPlan *plan, Error *error);
