// The URLs that name workers, through libcurl's parser. No error quotes one, since a mistyped URL
// may hold a password anywhere.
#pragma once

#include "base/bytes.h"

enum { MAX_HOST_BYTES = 255, MAX_URL_BYTES = 8192 };

// Every part is as it was written: a path on a host may hold %, + or #, and ssh may know 10 as the
// alias of a host where libcurl would see 0.0.0.10.
typedef struct {
    char host[MAX_HOST_BYTES + 1]; // letters, digits and .-_, or an IPv6 address without brackets
    int port;                      // 0 if there is none
    char path[MAX_URL_BYTES + 1];  // without the slash at either end
    char query[MAX_URL_BYTES + 1];
} Url;

// HOST[:PORT][/PATH][?QUERY]. The caller takes off the scheme and any login, which unlike those of
// the standard may hold any character.
bool url_parse(const char *text, Url *url, Error *error);

// Cuts the next NAME=VALUE off a query. False at its end. *value is NULL if there is no =.
bool url_next_setting(char **query, const char **name, const char **value);

// Appends `text`, percent-encoded.
void url_escape(Buffer *url, const char *text);

// Reads each %XX of `size` bytes as a byte; any other % stands for itself. False if the result and
// its final zero do not fit.
bool url_unescape(const char *text, size_t size, char *out, size_t capacity);
