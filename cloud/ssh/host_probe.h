// Asks ssh what it makes of a host. libssh cannot check a certificate, nor whether one or its
// authority is revoked, so ssh logs in once, for nothing.
#pragma once

#include "cloud/ssh/known_hosts.h"

typedef enum {
    PROBE_TRUSTED,  // ssh trusts the key that it was shown
    PROBE_UNKNOWN,  // nothing vouches for that key, and nothing revokes it
    PROBE_NO_LOGIN, // nothing revokes that key, but the host refused the user's
    PROBE_FAILED,   // it is revoked, or ssh could not tell
} ProbeVerdict;

// Sets `shown` if ssh trusts it, and otherwise the error.
ProbeVerdict host_probe(const KnownHosts *known, KeyName *shown, Error *error);
