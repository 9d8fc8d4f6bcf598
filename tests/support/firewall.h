// Keeps other hosts from fetching one host's sums. It passes on that host's messages, but in each
// offer of a sum it names a loopback port of its own, where no call gets through.
#pragma once

typedef enum { FIREWALL_REFUSES, FIREWALL_IS_SILENT } FirewallRule;

typedef struct Firewall Firewall;

// Takes over the manager's end of the host's stream, and puts another in its place.
Firewall *firewall_open(FirewallRule rule, int *stream);

// Waits until the manager or the host has hung up.
void firewall_close(Firewall *firewall);
