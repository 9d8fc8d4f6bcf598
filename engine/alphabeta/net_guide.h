// Orders the exact solver's moves by a net's policy and by short searches.
#pragma once

#include "engine/alphabeta/searcher.h"

Guide net_guide(Searcher *searcher);
