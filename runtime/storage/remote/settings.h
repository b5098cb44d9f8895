/* How patient to be with servers, and whom to trust, as the environment says. */
#ifndef STK_STORAGE_REMOTE_SETTINGS_H
#define STK_STORAGE_REMOTE_SETTINGS_H

#include "core/base.h"

typedef struct {
    double retry_seconds, stall_seconds;
    const char *ca_bundle, *ca_folder; /* NULL for the system's. */
} stk_remote_settings;

/* `aws_bundle` is the CA bundle that AWS's settings name, or NULL. */
bool stk_remote_settings_read(stk_remote_settings *settings, const char *aws_bundle);

/* The value of a variable, or NULL if it is unset or empty. */
const char *stk_variable(const char *name);

#endif
