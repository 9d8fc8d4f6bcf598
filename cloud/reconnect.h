// Keeps one worker attached to a farm. A thread dials the worker, carries its bytes, tells the farm
// why it was lost, and dials again after a growing pause. A transport supplies the dialling.
#pragma once

#include <poll.h>

#include "base/bytes.h"
#include "farm/manager/transport.h"

enum { LINE_MAX_WAITS = 4 };

typedef struct Line Line;

// One connection, from start to end, on the line's thread. It returns soon after line_is_cut(), and
// otherwise says what ended it. ERROR_INPUT sets the worker aside; any other cause is retried.
typedef void (*Dial)(void *context, Line *line, Error *cause);

Line *line_start(Farm *farm, const char *name, Dial dial, void *context, Error *error);

// Ends the present connection or pause, and dials at once.
void line_redial(Line *line);

// Starts to end the line without waiting, so that many can end together.
void line_hang_up(Line *line);

// Hangs up, waits for the thread and frees the line. The worker's games go to others.
void line_stop(Line *line);

// The rest is for a Dial.

// Whether the connection is no longer wanted, by the line's owner or by the farm.
bool line_is_cut(const Line *line);

// Like poll(), but also serves the farm's stream, and returns early when the line is cut.
void line_wait(Line *line, struct pollfd *waits, int count, int milliseconds);

// What the farm has sent. Drop from its front what the worker has taken.
Buffer *line_outgoing(Line *line);

// Takes the worker's output, of which more is welcome only while line_has_room(). The farm gets
// its stream with the first message, so time spent in a queue or on a download is not silence.
void line_deliver(Line *line, const void *data, size_t size);
bool line_has_room(const Line *line);

// Whether a worker has spoken on this connection, as opposed to a shell or another program.
bool line_has_spoken(const Line *line);
