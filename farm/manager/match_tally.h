// The score of a match over its finished prefix: the games before the first that is missing. The
// stopping rule sees only this, so the order in which results come cannot change a verdict.
#pragma once

#include "farm/manager/active_job.h"

// Counts newly committed games, up to the first pair that decides the order's test. A failure is
// kept in the ticket.
void standing_advance(Ticket *ticket);

// Starts again from the first game, after stored games were dropped.
void standing_recount(Ticket *ticket);
