/* What the remote reads of one loader have in common: they stop together, are counted together, and
 * must all see the same version of each object. A thread reads on behalf of the client that it has
 * entered, if any. Any thread may use a client. */
#ifndef STK_STORAGE_CLIENT_H
#define STK_STORAGE_CLIENT_H

#include "core/object.h"

typedef struct {
    stk_object object;
    int64_t serial; /* From 1, and never that of another. */
    STK_ATOMIC(bool) stopped;
    STK_ATOMIC(int64_t) requests, retries, bytes;
    void *supply; /* A counted object or NULL, set before other threads see the client. */
} stk_client;

STK_API stk_client *stk_client_new(void);

/* The caller keeps the client alive until the thread enters another, or NULL. Returns the one that
 * the thread has left. */
STK_API stk_client *stk_client_enter(stk_client *client);
STK_API stk_client *stk_client_current(void);

STK_API bool stk_client_has_asked(const stk_client *client);

/* Cancels its threads' waits, now and from now on. */
void stk_client_stop(stk_client *client);

/* How often a thread that waits for a server asks whether it should go on. */
enum { STK_WAIT_MILLISECONDS = 50 };

/* Whether this thread's client has stopped, or Ctrl-C has come in a watch of core/interrupt.h.
 * If so, that is recorded as the failure. */
bool stk_wait_is_cancelled(void);

#ifndef STK_FFI
#include "storage/stamp.h"

enum { STK_MOST_REQUESTS = 256 };

/* How many requests may be under way, and connections be kept, within the limit on descriptors. */
int stk_affordable_requests(void);

/* Notes the version of an object, and fails if the client has seen another. Both accept NULL. */
bool stk_client_note(stk_client *client, const char *url, stk_stamp stamp);

/* Gives the version that was noted, if there is one. */
bool stk_client_known(stk_client *client, const char *url, stk_stamp *stamp);

/* Records that the object is no longer the one that was being read, and returns false. */
bool stk_fail_changed(const char *url);
#endif

#endif
