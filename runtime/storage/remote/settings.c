#include "storage/remote/settings.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"

enum { RETRY_SECONDS = 30, STALL_SECONDS = 10 };

const char *stk_variable(const char *name) {
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

/* strtod would follow the host's locale. */
static bool read_seconds(const char *name, double least, double *seconds) {
    const char *text = stk_variable(name), *next = text;
    if (!text) return true;
    double number = 0, unit = 1;
    for (; *next >= '0' && *next <= '9'; next++) number = number * 10 + (*next - '0');
    if (*next == '.')
        for (next++; *next >= '0' && *next <= '9'; next++) number += (unit /= 10) * (*next - '0');
    *seconds = number;
    if (next > text && !next[strspn(next, " \r")] && number >= least && number <= 1e6) return true;
    return stk_fail(STK_MISUSE,
                    "%s must be a number of seconds from %g to a million, not \"%.40s\"", name,
                    least, text);
}

bool stk_remote_settings_read(stk_remote_settings *settings, const char *aws_bundle) {
    const char *bundles[] = {stk_variable("STOKER_REMOTE_CA_BUNDLE"), aws_bundle,
                             stk_variable("CURL_CA_BUNDLE"), stk_variable("SSL_CERT_FILE")};
    *settings = (stk_remote_settings){RETRY_SECONDS, STALL_SECONDS,
                                      .ca_folder = stk_variable("SSL_CERT_DIR")};
    for (size_t i = 0; i < STK_COUNT(bundles) && !settings->ca_bundle; i++)
        settings->ca_bundle = bundles[i];
    return read_seconds("STOKER_REMOTE_RETRY_SECONDS", 0, &settings->retry_seconds) &&
           read_seconds("STOKER_REMOTE_STALL_SECONDS", 0.01, &settings->stall_seconds);
}
