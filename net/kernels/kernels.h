// The whole-number arithmetic of a playing net. Every set of kernels gives identical output.
#pragma once

#include "base/error.h"

typedef struct Kernels Kernels;

typedef enum { KERNELS_AUTO, KERNELS_SIMD, KERNELS_BLAS, KERNELS_REFERENCE } KernelChoice;

// Fails, saying why, if this machine cannot run them.
const Kernels *kernels_choose(KernelChoice choice, Error *error);

// The fastest set that needs no library and passes a known-answer check, which takes a millisecond.
const Kernels *kernels_builtin(void);

const char *kernels_name(const Kernels *kernels);

// Whether they give the reference's answers to a few fixed questions.
bool kernels_are_right(const Kernels *kernels);
