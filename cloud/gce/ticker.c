#include "cloud/gce/ticker.h"

#include <errno.h>

#include "base/clock.h"

static void *run(void *context) {
    Ticker *ticker = context;
    while (pause_unless_stopped(ticker->seconds, &ticker->stop))
        ticker->tick(ticker->context, &ticker->stop);
    return NULL;
}

bool ticker_start(Ticker *ticker, Error *error) {
    errno = pthread_create(&ticker->thread, NULL, run, ticker);
    ticker->started = errno == 0;
    return ticker->started || error_errno(error, "cannot start a thread");
}

void ticker_stop(Ticker *ticker) {
    ticker->stop = true;
    if (ticker->started)
        pthread_join(ticker->thread, NULL);
    ticker->started = false;
}
