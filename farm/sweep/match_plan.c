#include "farm/sweep/match_plan.h"

#include "base/memory.h"

// A match of an earlier net is half as long as one of a final net.
enum { FINAL_MATCHES = 5, EARLIER_MATCHES = 3 };

void match_plan_add(MatchPlan *plan, Pairing pairing, struct PlannedMatch match) {
    plan->pairings = memory_resize(plan->pairings, plan->count + 1, sizeof pairing);
    plan->matches = memory_resize(plan->matches, plan->count + 1, sizeof match);
    plan->pairings[plan->count] = pairing;
    plan->matches[plan->count++] = match;
}

void match_plan_free(MatchPlan *plan) {
    free(plan->pairings);
    free(plan->matches);
    *plan = (MatchPlan){.most_games = plan->most_games};
}

size_t match_plan_next(const MatchPlan *plan, size_t from) {
    while (from < plan->count && match_pairs(&plan->pairings[from].score) > 0)
        from++;
    return from;
}

static uint32_t match_games(const Entrant *entrant, uint32_t games) {
    uint32_t parts = 2 * FINAL_MATCHES * (entrant->is_final ? 1 : 2);
    return 2 * ((games + parts - 1) / parts);
}

// Those that the net has yet to ask for.
static uint64_t games_wanted(const MatchPlan *plan, const Entrant *entrants, size_t net,
                             uint32_t games) {
    uint64_t matches = entrants[net].is_final ? FINAL_MATCHES : EARLIER_MATCHES;
    uint64_t wanted = matches * match_games(&entrants[net], games);
    for (size_t i = 0; i < plan->count; i++)
        wanted -= plan->pairings[i].first == net ? MIN(wanted, plan->matches[i].games) : 0;
    return wanted;
}

uint64_t match_plan_games_left(const MatchPlan *plan, const Entrant *entrants, size_t count,
                               uint32_t games) {
    uint64_t left = 0, wanted = 0, room = (uint64_t)plan->most_games * count * (count - 1) / 2;
    for (size_t i = 0; (i = match_plan_next(plan, i)) < plan->count; i++)
        left += plan->matches[i].games;
    for (size_t i = 0; i < plan->count; i++)
        room -= MIN(room, plan->matches[i].games);
    for (size_t net = 0; net < count; net++)
        wanted += games_wanted(plan, entrants, net, games);
    return left + MIN(wanted, room);
}

// By opponent, the games that the net may still play. The caller frees it.
static uint32_t *room_of(const MatchPlan *plan, size_t count, size_t net) {
    uint32_t *room = memory_new(count, sizeof *room);
    for (size_t i = 0; i < count; i++)
        room[i] = i == net ? 0 : plan->most_games;
    for (size_t i = 0; i < plan->count; i++) {
        const Pairing *it = &plan->pairings[i];
        size_t other = it->first == net ? it->second : it->second == net ? it->first : net;
        room[other] -= MIN(room[other], plan->matches[i].games);
    }
    return room;
}

static void challenge(MatchPlan *plan, size_t net, size_t opponent, uint32_t games) {
    struct PlannedMatch match = {games, 1};
    for (size_t i = 0; i < plan->count; i++)
        if (plan->pairings[i].first == net && plan->pairings[i].second == opponent)
            match.number = MAX(match.number, plan->matches[i].number + 1);
    match_plan_add(plan, (Pairing){.first = net, .second = opponent}, match);
}

// Each net that no games link to entrant 0 meets its `next`, and those lead there.
static void link_entrants(MatchPlan *plan, const Entrant *entrants, size_t count, uint32_t games) {
    bool *linked = memory_new(count, sizeof(bool));
    linked[0] = true;
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t i = 0; i < plan->count; i++) {
            const Pairing *it = &plan->pairings[i];
            if (linked[it->first] != linked[it->second])
                grew = linked[it->first] = linked[it->second] = true;
        }
    }
    for (size_t net = 0; net < count; net++) {
        uint32_t *room = room_of(plan, count, net);
        size_t next = entrants[net].next;
        if (!linked[net] && room[next] > 0)
            challenge(plan, net, next, MIN(match_games(&entrants[net], games), room[next]));
        free(room);
    }
    free(linked);
}

// Final nets keep to each other while they can, since their differences are what is asked for.
// `count` if no opponent has room.
static size_t choose_opponent(const RatingScale *scale, const Entrant *entrants, size_t count,
                              size_t net, const uint32_t *room) {
    static const double CLEARLY = 1 + 1e-6; // so that rounding decides no tie
    bool finals_only = false;
    for (size_t i = 0; i < count; i++)
        finals_only |= room[i] > 0 && entrants[i].is_final && entrants[net].is_final;
    size_t best = count;
    double most = 0;
    for (size_t i = 0; i < count; i++) {
        if (room[i] == 0 || (finals_only && !entrants[i].is_final))
            continue;
        double worth = rating_scale_worth(scale, net, i);
        if (best == count || worth > CLEARLY * most) {
            best = i;
            most = worth;
        }
    }
    return best;
}

void match_plan_extend(MatchPlan *plan, const Entrant *entrants, size_t count, uint32_t games) {
    Pairing *played = memory_new(plan->count + 1, sizeof *played); // the plan's own will move
    for (size_t i = 0; i < plan->count; i++)
        played[i] = plan->pairings[i];
    RatingScale *scale = rating_scale_fit(played, plan->count, count, 0);
    if (!scale)
        link_entrants(plan, entrants, count, games);
    for (size_t net = 0; scale && net < count; net++) {
        if (games_wanted(plan, entrants, net, games) == 0)
            continue;
        uint32_t *room = room_of(plan, count, net);
        size_t opponent = choose_opponent(scale, entrants, count, net, room);
        if (opponent < count) {
            uint32_t length = MIN(match_games(&entrants[net], games), room[opponent]);
            challenge(plan, net, opponent, length);
            rating_scale_expect(scale, net, opponent, length);
        }
        free(room);
    }
    rating_scale_free(scale);
    free(played);
}
