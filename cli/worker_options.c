#include "cli/worker_options.h"

const OptionGroup worker_option_groups[] = {
    {SSH_OPTIONS, offsetof(WorkerOptions, ssh), "SSH workers"},
    {0},
};
