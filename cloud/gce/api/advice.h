// The way out of each refusal that Google is known to give.
#pragma once

// `cause` holds the refusal's reason or code, and its message. The result starts with "; ", or is
// empty.
const char *refusal_advice(const char *cause);
