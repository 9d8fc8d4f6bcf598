#include "cloud/redis/mailbox.h"

#include <string.h>

#include "base/clock.h"
#include "base/memory.h"

#define GROUP "flipfarm"

enum { BATCH_LETTERS = 256, BLOCK_MILLISECONDS = 2000, SILENCE_SECONDS = 15 };

// XADD that makes no stream, which would never expire. Redis has NOMKSTREAM only from 6.2.
static const char POST[] = "if redis.call('PTTL', KEYS[1]) ~= -2 then "
                           "  return redis.call('XADD', KEYS[1], '*', 'session', unpack(ARGV)) "
                           "end";

static const char *const KIND_NAMES[] = {"join", "frames", "refusal", "want"};

bool mailbox_connect(Mailbox *mailbox, const RedisAddress *address, Hurry hurry, Error *error) {
    *mailbox = (Mailbox){0};
    return client_open(&mailbox->client, address, hurry, error) &&
           client_open(&mailbox->reader, address, hurry, error);
}

static bool mailbox_ask(Mailbox *mailbox, Error *error) {
    mailbox->heard = clock_seconds();
    client_queue(&mailbox->reader,
                 "XREADGROUP GROUP " GROUP " owner COUNT %d BLOCK %d STREAMS %s >", BATCH_LETTERS,
                 BLOCK_MILLISECONDS, mailbox->key.text);
    return client_send(&mailbox->reader, error);
}

bool mailbox_listen(Mailbox *mailbox, Key key, Error *error) {
    mailbox->key = key;
    client_queue(&mailbox->client, "XGROUP CREATE %s " GROUP " 0 MKSTREAM", key.text);
    client_queue(&mailbox->client, "EXPIRE %s %d", key.text, KEY_SECONDS);
    return client_wait(&mailbox->client, error) && mailbox_ask(mailbox, error);
}

void mailbox_close(Mailbox *mailbox) {
    Error ignored; // the stream also expires
    client_close(&mailbox->reader);
    if (mailbox->key.text[0])
        client_call(&mailbox->client, &ignored, "DEL %s", mailbox->key.text);
    client_close(&mailbox->client);
    *mailbox = (Mailbox){0};
}

int mailbox_descriptor(const Mailbox *mailbox) {
    return mailbox->reader.context->fd;
}

// `fields` reads: "session", the session, the kind, the data.
static bool letter_decode(const redisReply *fields, Letter *letter) {
    if (!fields || fields->elements != 4 || !reply_text(fields, 1) || !reply_text(fields, 2) ||
        !reply_text(fields, 3))
        return false;
    redisReply **parts = fields->element;
    for (size_t kind = 0; kind < COUNT_OF(KIND_NAMES); kind++) {
        if (strcmp(parts[2]->str, KIND_NAMES[kind]) == 0) {
            *letter =
                (Letter){(LetterKind)kind, id_of(parts[1]->str), parts[3]->str, parts[3]->len};
            return true;
        }
    }
    return false;
}

// `streams` is nil, or [[key, [[id, fields]...]]].
static const redisReply *entries_of(const redisReply *streams) {
    return reply_element(reply_element(streams, 0), 1);
}

void letters_each(const redisReply *streams, LetterHandler handle, void *context) {
    const redisReply *entries = entries_of(streams);
    Letter letter;
    for (size_t i = 0; entries && i < entries->elements; i++)
        if (letter_decode(reply_element(entries->element[i], 1), &letter))
            handle(context, &letter);
}

static void mailbox_discard(Mailbox *mailbox, const redisReply *entries) {
    const char **words = memory_new(entries->elements + 3, sizeof *words);
    int count = 3;
    for (size_t i = 0; i < entries->elements; i++)
        if (reply_text(entries->element[i], 0))
            words[count++] = reply_text(entries->element[i], 0);
    words[0] = "XACK";
    words[1] = mailbox->key.text;
    words[2] = GROUP;
    client_queue_words(&mailbox->reader, count, words);
    words[1] = "XDEL";
    words[2] = mailbox->key.text;
    client_queue_words(&mailbox->reader, count - 1, words + 1);
    free(words);
}

bool mailbox_read(Mailbox *mailbox, LetterHandler handle, void *context, Error *error) {
    if (!client_wait(&mailbox->reader, error))
        return false;
    letters_each(mailbox->reader.reply, handle, context);
    const redisReply *entries = entries_of(mailbox->reader.reply);
    if (entries)
        mailbox_discard(mailbox, entries);
    return client_wait(&mailbox->reader, error) && mailbox_ask(mailbox, error);
}

bool mailbox_renew(Mailbox *mailbox, Error *error) {
    if (clock_seconds() - mailbox->heard > SILENCE_SECONDS)
        return error_set(error, ERROR_SYSTEM, "Redis has been silent for %d seconds",
                         SILENCE_SECONDS);
    return client_call(&mailbox->client, error, "EXPIRE %s %d", mailbox->key.text, KEY_SECONDS);
}

void mailbox_post(Mailbox *mailbox, Key to, Letter letter) {
    client_queue(&mailbox->client, "EVAL %s 1 %s %s %s %b", POST, to.text, letter.session.text,
                 KIND_NAMES[letter.kind], letter.data, letter.size);
}

void mailbox_post_frames(Mailbox *mailbox, Key to, Id session, Buffer *frames) {
    if (frames->size > 0)
        mailbox_post(mailbox, to,
                     (Letter){LETTER_FRAMES, session, buffer_text(frames), frames->size});
    buffer_clear(frames);
}
