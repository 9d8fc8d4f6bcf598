#pragma once

#include <stdbool.h>

// The cores that this process may use.
int cpu_count(void);

// AVX2 with BMI2: whether code in *_avx2.c files may run. Cheap enough for inner loops.
static inline bool cpu_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}
