#include "farm/worker/blob_uploader.h"

#include "base/memory.h"

struct Upload {
    Blob *blob;
    Encoding *encoding; // NULL until its turn
    size_t sent;
    Buffer then;
    Upload *next;
};

static void uploader_drop_first(BlobUploader *uploader) {
    Upload *upload = uploader->first;
    uploader->first = upload->next;
    blob_release(upload->blob);
    encoding_release(upload->encoding);
    buffer_free(&upload->then);
    free(upload);
}

void blob_uploader_free(BlobUploader *uploader) {
    while (uploader->first)
        uploader_drop_first(uploader);
}

void blob_uploader_add(BlobUploader *uploader, Blob *blob, Reader then) {
    Upload *upload = memory_new(1, sizeof *upload);
    upload->blob = blob_retain(blob);
    buffer_put(&upload->then, then.data, then.left);
    *(uploader->first ? &uploader->last->next : &uploader->first) = upload;
    uploader->last = upload;
}

// A heartbeat carries the progress that renews leases, and is due only on an idle channel. So a
// chunk waits for an empty queue, lets a heartbeat go first, and does not count as speaking.
bool blob_uploader_send(BlobUploader *uploader, Channel *channel) {
    Upload *upload = uploader->first;
    if (!upload || uploader->outstanding == UPLOAD_WINDOW || channel->unsent.size > 0)
        return false;
    if (channel_is_due_beat(channel))
        return true;
    if (!upload->encoding)
        upload->encoding = encoding_new(upload->blob, NULL);
    Buffer bytes = {0};
    bool more = encoding_read(upload->encoding, upload->sent, &bytes);
    Chunk chunk = {blob_hash(upload->blob), (uint32_t)upload->sent,
                   reader_of(bytes.data, bytes.size)};
    message_encode(&(Message){.type = MESSAGE_CHUNK, .chunk = chunk}, &channel->unsent);
    upload->sent += bytes.size;
    uploader->outstanding++;
    buffer_free(&bytes);
    if (!more) {
        buffer_put(&channel->unsent, upload->then.data, upload->then.size);
        uploader_drop_first(uploader);
    }
    return uploader->first != NULL;
}

void blob_uploader_note_taken(BlobUploader *uploader) {
    if (uploader->outstanding == 0)
        return;
    uploader->outstanding--;
    uploader->taken++;
}
