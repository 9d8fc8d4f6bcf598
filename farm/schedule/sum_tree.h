// Where a job's addends are. Each belongs to a sum of one worker's own tasks, and that may be a
// part of a sum that another host makes. No I/O.
#pragma once

#include "farm/blobs/blob_list.h"
#include "farm/protocol/protocol.h"

// In the order in which a sum passes them.
typedef enum {
    STAGE_OPEN,      // its worker holds the addends, and may come to hold more
    STAGE_ARRANGING, // its parts' hosts have been asked to serve them
    STAGE_ADDING,    // for its worker to keep
    STAGE_KEPT,
    STAGE_INSIDE, // a part of another
    STAGE_SENDING,
    STAGE_RECEIVED,
    STAGE_WRONG, // its worker has yet to be caught, or its parts to show who is to blame
    STAGE_GONE,
} SumStage;

typedef struct Sum Sum;

struct Sum {
    uint32_t number;
    SumStage stage;
    double since; // when it reached that

    int worker; // that makes it
    uint64_t connection;
    int64_t author;  // the worker's number in the ledger
    bool is_tainted; // a caught worker has had a hand in it

    Buffer tasks; // an index (u32) for each of the worker's own addends; or else it has parts
    Sum *parts[MAX_SUM_PARTS];
    int part_count;
    int depth, leaves;                // of the tree below it, if it has parts
    bool is_top;                      // it is to be sent as soon as it is made
    uint32_t task_count, fingerprint; // as the tasks' results have them
    int losses;                       // the most that one of its tasks has had

    RelayTransfer relay; // its hash and size once it is made, and the rest while it is served
    Error fault;
};

// Starts as {0}.
typedef struct {
    Sum **sums; // parts before the sums that they are in
    size_t count, capacity;
    uint32_t numbers; // given so far
    BlobList received;
    Buffer losses; // a task's index (u32) for each time that its addend was lost
} SumTree;

// Leaves an empty tree, which gives no number a second time.
void sum_tree_free(SumTree *tree);

Sum *sum_tree_add(SumTree *tree, int worker, uint64_t connection, int64_t author);
Sum *sum_tree_find(const SumTree *tree, uint32_t number);     // or NULL
Sum *sum_tree_open(const SumTree *tree, uint64_t connection); // or NULL

void sum_tree_add_task(const SumTree *tree, Sum *sum, uint32_t index, uint32_t fingerprint);
bool sum_has_task(const Sum *sum, uint32_t index);
void sum_add_part(Sum *sum, Sum *part);

void sum_tree_receive(SumTree *tree, Sum *sum, Blob *blob);
void sum_tree_drop(SumTree *tree, Sum *sum); // with its blob, if it has come

// Marks all that a caught worker has had a hand in.
void sum_tree_taint(SumTree *tree, int64_t author);

// Whether every sum that is needed has been received, and none is in doubt.
bool sum_tree_is_in(const SumTree *tree);
