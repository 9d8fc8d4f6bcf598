// passes.h for CPUs with AVX2.
#include "net/pattern/backprop.h"
#include "net/pattern/row_update.h"

const Passes PASSES_AVX2 = {backprop, update_rows};
