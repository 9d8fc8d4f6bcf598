// Files of a copy that wait to take their places.
//
// A copy of a run that was rewound has other nets under the names that the earlier copy still
// needs. So its files wait in a folder inside the run, until the ledger that they go with is
// committed.
#pragma once

#include "farm/runs/run.h"

// It is laid out as a run's folder is.
Path staged_copy_folder(const Run *run);

// For readers: where a file of the run is, since a stop may have left it waiting.
Path staged_copy_find(const Run *run, Path file);

// For a writer: moves the waiting files into place if they go with the ledger, or else deletes
// them.
bool staged_copy_finish(const Run *run, Error *error);
