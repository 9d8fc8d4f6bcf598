#include "base/safe_text.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *start, *end;
} Span;

size_t control_character_length(const char *text) {
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] == 0xc2)
        return bytes[1] >= 0x80 && bytes[1] < 0xa0 ? 2 : 0;
    return (bytes[0] > 0 && bytes[0] < ' ') || bytes[0] == 0x7f;
}

// A URL ends at a space, or at its closing quote if it has one, since a password may hold spaces.
static const char *url_end(const char *text, const char *scheme) {
    const char *end = scheme;
    if (scheme > text && (scheme[-1] == '\'' || scheme[-1] == '"')) {
        end = strchr(scheme, scheme[-1]);
        end = end ? end : scheme + strlen(scheme);
    }
    return end + strcspn(end, " \n");
}

static const char *before_closing_marks(const char *start, const char *end) {
    while (end > start && strchr("'\":;,", end[-1]))
        end--;
    return end;
}

// Without an '@', what follows the colon is a port, or else a password that was cut short.
static bool is_cut_login(const char *login, const char *end) {
    const char *colon = login + strcspn(login, ":/?[");
    if (colon + 1 >= end || *colon != ':')
        return false;
    const char *rest = colon + 1 + strspn(colon + 1, "0123456789");
    return colon == login || (rest < end && (rest == colon + 1 || !strchr("/?,#)", *rest)));
}

// Help and advice write forms such as redis://[:PASSWORD@]HOST and ssh://[USER@]HOST[:PORT].
static bool is_form(const char *login) {
    return *login == '[' || strncmp(login, "HOST", 4) == 0;
}

// The secret part of the URL whose "://" is at `slashes`. It is empty if there is none.
static Span find_secret(const char *text, const char *slashes) {
    const char *scheme = slashes, *login = slashes + strlen("://");
    while (scheme > text && isalpha((unsigned char)scheme[-1]))
        scheme--;
    const char *end = before_closing_marks(login, url_end(text, scheme));
    size_t length = (size_t)(end - login);
    const char *at = memrchr(login, '@', length);
    const char *setting = memmem(login, length, "password=", strlen("password="));
    if (setting && !(at && at < setting))
        return (Span){setting + strlen("password="), end};
    if (is_form(login))
        return (Span){login, login};
    if (setting)
        return (Span){login, end};
    if (!at && is_cut_login(login, end))
        return (Span){login, strchr(end, '@') ? strchr(end, '@') : end};
    // People also write a Redis password alone, with no colon before it.
    bool has_password = at && (memchr(login, ':', (size_t)(at - login)) ||
                               strncasecmp(scheme, "redis", strlen("redis")) == 0);
    return (Span){login, has_password ? at : login};
}

void safe_text_copy(char *out, size_t capacity, const char *text) {
    const char *full = out + capacity - 1;
    Span secret = {0};
    for (const char *in = text; *in && out < full;) {
        size_t control = *in == '\n' || *in == '\t' ? 0 : control_character_length(in);
        if (in == secret.start && in < secret.end) {
            for (int dots = 0; dots < 3 && out < full; dots++)
                *out++ = '.';
            in = secret.end;
        } else if (control) {
            *out++ = '?';
            in += control;
        } else {
            if (strncmp(in, "://", strlen("://")) == 0 && (!secret.end || in >= secret.end))
                secret = find_secret(text, in);
            *out++ = *in++;
        }
    }
    *out = 0;
}
