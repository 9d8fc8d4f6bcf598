// Runs one of the user's tools, such as docker or kubectl, to its end. No shell reads the words.
#pragma once

#include <stdatomic.h>
#include <stdio.h>

#include "base/log.h"
#include "base/option.h"

// A list that ends with NULL: WORDS("get", "pods").
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Leave out what you do not need: without input the tool reads nothing, and output is dropped.
typedef struct {
    const char *const *prefix; // comes before `words`, such as the program and its own options
    const char *const *words;
    const char *input; // for its standard input
    FILE *input_file;  // the same, from where the file stands to its end
    Buffer *output;    // its standard output is appended
    FILE *output_file; // the same, written as it comes
    Log log;           // gets each line of its standard error as it comes
    const atomic_bool *stop;
} ToolCall;

// An exit code other than 0 is ERROR_SYSTEM, and the message quotes the end of standard error.
// A program that is missing is ERROR_INPUT.
bool tool_run(const ToolCall *call, Error *error);
