// A search tree in two arrays. A node always comes after its parent.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "engine/board.h"

// An edge's child: a node's place, or one of these. The root, node 0, is nobody's child.
enum { CHILD_NONE = 0, CHILD_SOLVED = -1 };

typedef struct {
    float prior;
    float value; // the mean over its visits, for the player who chooses this move
    int32_t visits;
    int32_t child;
} Edge;

// Its edges are its legal moves in order of square.
typedef struct {
    Board board;
    uint64_t moves;
    float estimate; // the net's value, for the mover
    float total;    // the sum of the estimate and of all values backed up through here
    int32_t visits; // the sum over its edges
    int32_t first_edge;
    int32_t kept_by; // only within tree_move_root(): its edge from the parent, counting from 1
    uint8_t edge_count;
    bool after_pass; // the parent's mover moves again
} Node;

// Zeroed, it is empty.
typedef struct {
    Node *nodes;
    Edge *edges;
    size_t node_capacity, edge_capacity;
    int node_count, edge_count;
} Tree;

void tree_free(Tree *tree);

// Adds an unvisited node and returns its place. Of `node` it takes the board, the moves and
// after_pass; `logits` are by square, and are multiplied by `sharpness`.
int tree_add(Tree *tree, Node node, const float *logits, float sharpness, float value);

// Makes the node with this board the root, and keeps the oldest `most` nodes from there down. An
// edge that loses its child keeps its visits and value. If no node below the present root has the
// board, it changes nothing and returns false.
bool tree_move_root(Tree *tree, Board board, int most);
