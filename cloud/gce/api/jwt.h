// JSON Web Tokens, signed with RS256 (RFC 7519 and RFC 7518, section 3.3).
#pragma once

#include "base/json.h"

// Appends the token. `private_key` is an RSA key in PEM; `key_id` may be empty.
bool jwt_sign(const cJSON *claims, const char *private_key, const char *key_id, Buffer *token,
              Error *error);
