// passes.h for CPUs with AVX-512.
#include "net/pattern/backprop.h"
#include "net/pattern/row_update.h"

const Passes PASSES_AVX512 = {backprop, update_rows};
