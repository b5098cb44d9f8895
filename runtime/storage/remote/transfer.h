/* Getting an object, or a range of one, from an http://, https:// or s3:// URL.
 *
 * A call blocks, follows redirects, and retries for as long as docs/remote.md says. Any thread may
 * call, and storage/client.h says what cancels it. A 404 is bad data. Whatever else a server does
 * wrong is STK_UNAVAILABLE. Failures name the URL. */
#ifndef STK_STORAGE_REMOTE_TRANSFER_H
#define STK_STORAGE_REMOTE_TRANSFER_H

#include "core/buffer.h"
#include "storage/stamp.h"

typedef struct {
    const char *url;
    int64_t offset, size; /* A size of -1 means the rest, and 0 only asks for the reply. */
    bool accepts_whole;   /* From a server that ignores Range, which is otherwise an error. */
    const char *listing;  /* The query that lists the bucket of an s3:// URL, or NULL. */
} stk_request;

typedef struct {
    int64_t size; /* Of the whole object. It is -1 until the end if the server does not say. */
    stk_stamp stamp;
    int64_t offset; /* Of the bytes given: as asked, or 0 if they are the whole object instead. */
    int64_t requests, bytes;
    /* These are set even after a failure. */
    long status;      /* The server's last. */
    bool is_withheld; /* It was S3's AccessDenied, and not a fault in the keys. */
    bool is_folder;   /* A web server has redirected to the same name with a slash after it. */
} stk_reply;

/* The buffer is short only where the object ends. It is within the max_file_bytes limit. */
stk_buffer *stk_remote_get(const stk_request *request, stk_reply *reply);

#endif
