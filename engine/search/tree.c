#include "engine/search/tree.h"

#include "base/memory.h"
#include "base/portable_math.h"

void tree_free(Tree *tree) {
    free(tree->nodes);
    free(tree->edges);
}

int tree_add(Tree *tree, Node node, const float *logits, float sharpness, float value) {
    float priors[MAX_MOVES] = {0};
    int count = 0;
    for (uint64_t moves = node.moves; moves; moves &= moves - 1)
        priors[count++] = sharpness * logits[bits_first(moves)];
    portable_softmax(priors, count);

    tree->nodes = memory_reserve(tree->nodes, &tree->node_capacity, (size_t)tree->node_count + 1,
                                 sizeof(Node));
    tree->edges = memory_reserve(tree->edges, &tree->edge_capacity,
                                 (size_t)tree->edge_count + MAX_MOVES, sizeof(Edge));
    tree->nodes[tree->node_count] = (Node){.board = node.board,
                                           .moves = node.moves,
                                           .estimate = value,
                                           .total = value,
                                           .first_edge = tree->edge_count,
                                           .edge_count = (uint8_t)count,
                                           .after_pass = node.after_pass};
    Edge *edges = tree->edges + tree->edge_count;
    for (int i = 0; i < count; i++)
        edges[i] = (Edge){.prior = priors[i]};
    tree->edge_count += count;
    return tree->node_count++;
}

// Follows only moves to squares that the board has filled. Returns 0 if there is no such node.
static int find_below(const Tree *tree, int at, Board board) {
    const Node *node = &tree->nodes[at];
    for (uint64_t moves = node->moves & (board.own | board.other); moves; moves &= moves - 1) {
        int edge = bits_count(node->moves & (square_bit(bits_first(moves)) - 1));
        int found = tree->edges[node->first_edge + edge].child;
        if (found > 0 && !board_equal(tree->nodes[found].board, board))
            found = find_below(tree, found, board);
        if (found > 0)
            return found;
    }
    return 0;
}

bool tree_move_root(Tree *tree, Board board, int most) {
    int root = tree->node_count > 0 ? find_below(tree, 0, board) : 0;
    if (root == 0)
        return false;
    // One pass moves the kept nodes down, since each is marked by its parent before it is reached.
    int nodes = 0;
    int edges = 0;
    for (int at = root; at < tree->node_count; at++) {
        Node node = tree->nodes[at];
        if (node.kept_by)
            tree->edges[node.kept_by - 1].child = nodes < most ? nodes : CHILD_NONE;
        if (at != root && (!node.kept_by || nodes >= most))
            continue;
        for (int i = 0; i < node.edge_count; i++) {
            Edge edge = tree->edges[edges + i] = tree->edges[node.first_edge + i];
            if (edge.child > 0)
                tree->nodes[edge.child].kept_by = edges + i + 1;
        }
        node.first_edge = edges;
        node.kept_by = 0;
        edges += node.edge_count;
        tree->nodes[nodes++] = node;
    }
    tree->node_count = nodes;
    tree->edge_count = edges;
    return true;
}
