#include "farm/runs/utilisation.h"

#include <math.h>

#include "base/memory.h"

enum { RECENT = 10 };

static const double UNEVEN = 1.3;    // one side takes this many times as long as the other
static const double WORTH_LAG = 0.1; // the share of the time that overlapping would save

static void advise(Buffer *text, const TrainSettings *settings, double play, double train) {
    if (settings->lag == 0 && MIN(play, train) > WORTH_LAG * (play + train))
        buffer_printf(text, "--lag 1 would overlap self-play with training; ");
    if (train > UNEVEN * play)
        buffer_printf(text, "the trainer is the limit: --sims %.0f or --uses %.2g would match them",
                      MIN(settings->sims * train / play, MAX_SIMULATIONS),
                      settings->uses * play / train);
    else if (play > UNEVEN * train)
        buffer_printf(text,
                      "the workers are the limit: %.1f times as many, or --sims %.0f, would match "
                      "them",
                      play / train, MAX(settings->sims * train / play, 1));
    else
        buffer_printf(text, "self-play and training take about the same time");
}

Utilisation utilisation_of(const Iteration *iterations, size_t count, const TrainSettings *settings,
                           bool remote) {
    double all = 0, play = 0, train = 0;
    for (size_t i = count > RECENT ? count - RECENT : 0; i < count; i++) {
        all += iterations[i].seconds;
        play += iterations[i].play_seconds;
        train += iterations[i].train_seconds;
    }
    if (all <= 0 || play <= 0 || train <= 0)
        return (Utilisation){NAN, NAN, "nothing has been timed yet"};
    Utilisation balance = {MAX(0, 1 - play / all), MAX(0, 1 - train / all), ""};
    Buffer text = {0};
    if (remote)
        advise(&text, settings, play, train);
    else
        buffer_printf(&text, "they take turns on the same cores, so no core is idle");
    snprintf(balance.advice, sizeof balance.advice, "%s", buffer_text(&text));
    buffer_free(&text);
    return balance;
}
