/* Where readers get remote bytes: from what has been fetched ahead, else from the disk cache, else
 * from the server. Any thread may call. */
#ifndef STK_STORAGE_FETCH_SUPPLY_H
#define STK_STORAGE_FETCH_SUPPLY_H

#include "storage/remote/transfer.h"

/* As stk_remote_get, through the fetcher of the thread's client, if it has one. A failure
 * leaves the reply unset. */
stk_buffer *stk_supply_get(const stk_request *request, stk_reply *reply);

#endif
