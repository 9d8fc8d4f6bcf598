// What this machine offers: its cores and its instruction sets.
#pragma once

#include <stdbool.h>

// The cores that this process may use: the lesser of its affinity and its CPU limit. It reads
// several files, so ask once.
int cpu_count(void);

// The tightest CPU quota of this process's cgroups (v1 or v2) and their parents, in cores, rounded
// up; INT_MAX without one. `root` goes before every path that is read: "" for the real ones.
int cpu_limit(const char *root);

// AVX2 with BMI2: whether code in *_avx2.c files may run. Cheap enough for inner loops.
static inline bool cpu_has_avx2(void) {
#ifdef __x86_64__
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}

// The same for *_avx512.c files.
static inline bool cpu_has_avx512(void) {
#ifdef __x86_64__
    return cpu_has_avx2() && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#else
    return false;
#endif
}

// AVX-512 with VNNI: the same for *_vnni.c files.
static inline bool cpu_has_vnni(void) {
#ifdef __x86_64__
    return cpu_has_avx512() && __builtin_cpu_supports("avx512vnni");
#else
    return false;
#endif
}

// Compiles a static function both with and without AVX2, to be picked when the program loads.
// That happens before ThreadSanitizer is ready, so its builds get the plain version alone.
#if defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define CPU_CLONES
#endif
#endif
#if !defined(CPU_CLONES) && defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define CPU_CLONES __attribute__((target_clones("avx2", "default")))
#elif !defined(CPU_CLONES)
#define CPU_CLONES
#endif

// Unrolls the next loop so many times. With a sanitizer's checks in every copy, one such file would
// take a minute to compile.
#ifdef FLIPFARM_SANITIZED
#define UNROLL(times)
#else
#define UNROLL(times) PRAGMA(GCC unroll times)
#define PRAGMA(text) _Pragma(#text)
#endif
