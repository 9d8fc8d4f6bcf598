#include "cloud/redis/probe.h"

bool probe_with(Mailbox *mailbox, const RedisAddress *address, Error *error) {
    Client *client = &mailbox->client;
    Key nothing = key_of_weights(address, (Hash){0});
    mailbox_post(mailbox, mailbox->key, (Letter){.kind = LETTER_FRAMES, .data = ""});
    client_queue(client, "XREVRANGE %s + - COUNT 1", nothing.text);
    client_queue(client, "STRLEN %s", nothing.text);
    client_queue(client, "GETRANGE %s 0 0", nothing.text);
    return client_call(client, error, "MGET %s", nothing.text);
}

bool probe_alone(const RedisAddress *address, Id session, Hurry hurry, Error *error) {
    Mailbox mailbox;
    bool ok = mailbox_connect(&mailbox, address, hurry, error) &&
              mailbox_listen(&mailbox, key_of_work(address, session), error) &&
              probe_with(&mailbox, address, error);
    mailbox_close(&mailbox);
    return ok;
}
