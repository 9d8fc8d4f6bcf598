#include "engine/search/mcts.h"

#include "base/memory.h"
#include "base/portable_math.h"
#include "engine/search/gumbel.h"
#include "engine/search/puct.h"
#include "engine/search/wipeout.h"

static const float SHUNNED_PRIOR = 1e-20F;

typedef struct {
    int node, edge;
} Step;

struct Search {
    Solver *solver;
    SearchTask task;
    Halving halving;
    Tree tree;
    int kept_visits;    // of the root, from earlier searches
    Step path[SQUARES]; // from the root to the leaf
    int depth;
    Node leaf; // waits for its prediction
};

float margin_value(int margin, int size) {
    float sign = (float)((margin > 0) - (margin < 0));
    // 20 discs on 8x8, and in proportion to the side on smaller boards.
    float typical_margin = 2.5F * (float)size;
    return 0.8F * portable_tanh((float)margin / typical_margin) + 0.2F * sign;
}

Search *search_new(Solver *solver) {
    Search *search = memory_new(1, sizeof *search);
    search->solver = solver;
    return search;
}

void search_free(Search *search) {
    if (!search)
        return;
    tree_free(&search->tree);
    free(search);
}

static RootRule root_rule(const SearchTask *task) {
    // Without simulations there is only the prior, which the Gumbel rule handles.
    if (task->settings.simulations == 0)
        return ROOT_GUMBEL;
    if (task->settings.root == ROOT_AUTO)
        return task->noise ? ROOT_GUMBEL : ROOT_PUCT;
    return task->settings.root;
}

static void prepare_root(Search *search) {
    const SearchTask *task = &search->task;
    const Tree *tree = &search->tree;
    if (task->settings.root == ROOT_GUMBEL) {
        // With a single candidate, the noise that picks it is all that picks the move.
        bool greedy = task->settings.simulations <= 1 && task->temperature == 0;
        halving_start(&search->halving, tree->nodes, tree->edges, task->settings.simulations,
                      task->constants, greedy ? NULL : task->noise);
    } else if (task->noise) {
        puct_add_noise(tree->edges, tree->nodes[0].edge_count, task->constants[SEARCH_NOISE_SHARE],
                       task->constants[SEARCH_NOISE_ALPHA], task->noise);
    }
}

void search_start(Search *search, const SearchTask *task) {
    Tree *tree = &search->tree;
    search->task = *task;
    search->task.constants = task->constants ? task->constants : USUAL_CONSTANTS;
    search->depth = search->kept_visits = 0;
    search->leaf = (Node){.board = task->board, .moves = board_moves(task->board, task->size)};
    if (bits_count(search->leaf.moves) == 1)
        search->task.settings.simulations = 0;
    search->task.settings.root = root_rule(&search->task);
    if (task->kept_nodes > 0 && tree_move_root(tree, task->board, task->kept_nodes)) {
        search->kept_visits = tree->nodes[0].visits;
        prepare_root(search);
    } else {
        tree->node_count = tree->edge_count = 0;
    }
}

bool search_extend(Search *search, int simulations) {
    int *budget = &search->task.settings.simulations;
    if (search->tree.nodes[0].edge_count == 1 || *budget == MAX_SIMULATIONS)
        return false;
    *budget = MIN(*budget + simulations, MAX_SIMULATIONS);
    return true;
}

void search_cut_short(Search *search) {
    int *budget = &search->task.settings.simulations;
    *budget = MIN(*budget, 1);
}

// `value` is for the player who chose the last edge of the path.
static void back_up(Search *search, float value) {
    for (int i = search->depth - 1; i >= 0; i--) {
        Node *node = &search->tree.nodes[search->path[i].node];
        Edge *edge = &search->tree.edges[search->path[i].edge];
        edge->visits++;
        edge->value += (value - edge->value) / (float)edge->visits;
        node->visits++;
        node->total += value;
        value = node->after_pass ? value : -value;
    }
}

// Walks to an edge without a child node, and returns it.
static Edge *descend(Search *search) {
    const SearchSettings *settings = &search->task.settings;
    float fpu = search->task.constants[SEARCH_FPU];
    search->depth = 0;
    for (int at = 0;;) {
        const Node *node = &search->tree.nodes[at];
        Edge *edges = &search->tree.edges[node->first_edge];
        int choice = at == 0 && settings->root == ROOT_GUMBEL
                         ? halving_next(&search->halving, node, edges)
                         : puct_select(node, edges, settings->exploration, fpu);
        search->path[search->depth++] = (Step){at, node->first_edge + choice};
        at = edges[choice].child;
        if (at == CHILD_NONE || at == CHILD_SOLVED)
            return &edges[choice];
    }
}

// Plays the new edge at the end of the path. Either it is solved or it leaves search->leaf to be
// evaluated.
static void open_edge(Search *search, Edge *edge) {
    int size = search->task.size;
    Step last = search->path[search->depth - 1];
    const Node *parent = &search->tree.nodes[last.node];
    Node *leaf = &search->leaf;
    int square = bits_nth(parent->moves, last.edge - parent->first_edge);
    leaf->board = board_play(parent->board, square);
    leaf->moves = board_moves(leaf->board, size);
    leaf->after_pass = !leaf->moves;
    if (leaf->after_pass) {
        leaf->board = board_pass(leaf->board);
        leaf->moves = board_moves(leaf->board, size);
    }
    int margin;
    if (!leaf->moves)
        margin = board_margin(leaf->board, size);
    else if (board_empties(leaf->board, size) <= search->task.solved_empties)
        margin = solver_score(search->solver, leaf->board, size);
    else if (search->task.edition == SECOND_EDITION ? wipeout_is_forced_later(leaf->board, size)
                                                    : wipeout_is_forced(leaf->board, size))
        margin = size * size;
    else
        return;
    edge->child = CHILD_SOLVED;
    edge->value = margin_value(leaf->after_pass ? margin : -margin, size);
}

// Without this, a few simulations may all go to likely moves that are known to lose every disc, and
// one of them is then played. False if the edge is no such move, or no other is left.
static bool shun_wipeout(Search *search, Edge *edge) {
    const SearchTask *task = &search->task;
    bool is_halving = search->depth == 1 && task->settings.root == ROOT_GUMBEL;
    if (task->edition == FIRST_EDITION || is_halving || edge->child != CHILD_SOLVED ||
        edge->value != margin_value(-task->size * task->size, task->size))
        return false;
    const Node *node = &search->tree.nodes[search->path[search->depth - 1].node];
    Edge *edges = search->tree.edges + node->first_edge;
    float others = 0;
    for (int i = 0; i < node->edge_count; i++)
        others += &edges[i] != edge && edges[i].prior > SHUNNED_PRIOR ? edges[i].prior : 0;
    if (others == 0)
        return false;
    edge->prior = SHUNNED_PRIOR;
    for (int i = 0; i < node->edge_count; i++)
        edges[i].prior /= edges[i].prior > SHUNNED_PRIOR ? others : 1;
    return true;
}

bool search_next_leaf(Search *search, Board *leaf) {
    while (search->tree.node_count > 0) {
        if (search->tree.nodes[0].visits - search->kept_visits >= search->task.settings.simulations)
            return false;
        Edge *edge = descend(search);
        if (edge->child == CHILD_NONE) {
            open_edge(search, edge);
            if (shun_wipeout(search, edge))
                continue;
        }
        if (edge->child != CHILD_SOLVED)
            break;
        back_up(search, edge->value);
    }
    *leaf = search->leaf.board;
    return true;
}

void search_feed(Search *search, const Prediction *prediction) {
    // A sharp policy learns more, but hides second-best moves from PUCT.
    bool flattens = search->task.edition == SECOND_EDITION && !search->task.noise;
    int node = tree_add(&search->tree, search->leaf, prediction->logits,
                        flattens ? search->task.constants[SEARCH_SHARPNESS] : 1, prediction->value);
    if (node == 0) {
        prepare_root(search);
        return;
    }
    search->tree.edges[search->path[search->depth - 1].edge].child = node;
    back_up(search, search->leaf.after_pass ? prediction->value : -prediction->value);
}

void search_result(Search *search, SearchResult *result) {
    const Node *root = search->tree.nodes;
    const Edge *edges = search->tree.edges;
    float temperature = search->task.noise ? search->task.temperature : 0;
    int choice;
    if (search->task.settings.root == ROOT_GUMBEL) {
        choice = halving_choose(&search->halving, root, edges, temperature);
        result->value = gumbel_value(root, edges, &search->halving.mix);
        GumbelMix target = gumbel_target_mix(search->task.constants);
        if (search->task.edition == FIRST_EDITION)
            gumbel_improve(root, edges, &target, result->policy);
        else
            gumbel_revalue(root, edges, search->task.constants, result->policy);
    } else {
        choice = puct_choose(edges, root->edge_count, temperature, search->task.noise);
        result->value = edges[puct_choose(edges, root->edge_count, 0, NULL)].value;
        for (int i = 0; i < root->edge_count; i++)
            result->policy[i] = (float)edges[i].visits / (float)root->visits;
    }
    result->move = bits_nth(root->moves, choice);
    result->simulations = root->visits - search->kept_visits;
}

Line search_line(const Search *search) {
    Line line = {0};
    for (const Node *node = search->tree.nodes; node->visits > 0 && line.length < MAX_LINE_MOVES;) {
        const Edge *edges = search->tree.edges + node->first_edge;
        int best = puct_choose(edges, node->edge_count, 0, NULL);
        line.moves[line.length++] = (uint8_t)bits_nth(node->moves, best);
        if (edges[best].child <= 0)
            break;
        node = &search->tree.nodes[edges[best].child];
    }
    return line;
}
