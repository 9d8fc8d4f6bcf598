#include "net/kernels.h"
