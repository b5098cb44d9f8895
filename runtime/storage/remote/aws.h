/* Credentials, region and endpoint, from AWS's environment variables and shared files. Nothing else
 * is ever asked: no instance metadata, no other program and no other service. */
#ifndef STK_STORAGE_REMOTE_AWS_H
#define STK_STORAGE_REMOTE_AWS_H

#include "core/base.h"

enum { STK_AWS_NAME_BYTES = 64 };

/* A text that is not set is empty. Without a key, requests go unsigned. */
typedef struct {
    char key[256], secret[256], token[8192];
    char region[STK_AWS_NAME_BYTES], endpoint[1024], ca_bundle[1024];
    bool names_bucket_in_host; /* Even at an endpoint of the user's. */
    const char *why_unsigned;  /* For the message after a refusal. */
} stk_aws;

bool stk_aws_read(stk_aws *aws);

/* Whether a region or a bucket has only such characters as are safe in an address. */
bool stk_aws_is_name(const char *text, size_t length);

#endif
