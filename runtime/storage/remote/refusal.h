/* What it means when a server answers with something other than the object. */
#ifndef STK_STORAGE_REMOTE_REFUSAL_H
#define STK_STORAGE_REMOTE_REFUSAL_H

#include "storage/remote/http.h"

/* Records the failure, and says whether another try may do better. `aws` may be NULL. */
stk_http_outcome stk_refusal_judge(const stk_http_answer *answer, const stk_aws *aws);

/* Whether S3 has accepted the keys, or their absence, but not for this object. */
bool stk_refusal_is_policy(const stk_http_answer *answer);

/* The region in which the server says that the bucket lies, or else an empty text. */
void stk_refusal_region(const stk_http_answer *answer, char region[STK_AWS_NAME_BYTES]);

#endif
