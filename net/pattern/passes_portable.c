// passes.h for any CPU.
#include "net/pattern/backprop.h"
#include "net/pattern/row_update.h"

const Passes PASSES_PORTABLE = {backprop, update_rows};
