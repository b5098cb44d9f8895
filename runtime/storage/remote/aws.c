#include "storage/remote/aws.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "core/ascii.h"
#include "core/error.h"
#include "core/url.h"
#include "storage/filesystem.h"
#include "storage/remote/ini.h"
#include "storage/remote/settings.h"
#include "storage/text.h"

enum { CREDENTIALS, CONFIG, FILE_COUNT };

typedef struct {
    char name[256];
    stk_buffer *files[FILE_COUNT]; /* NULL for one that is absent. */
} profile;

static const stk_bytes NOTHING = {0};

static stk_bytes variable(const char *name) {
    const char *value = stk_variable(name);
    return value ? stk_ini_bare(stk_text_bytes(value, strlen(value))) : NOTHING;
}

static stk_bytes either(stk_bytes first, stk_bytes second) { return first.size ? first : second; }

/* These go into headers, where a line break would begin another. */
static bool copy(char *target, size_t room, stk_bytes value, const char *what) {
    if (value.size >= room) return stk_fail(STK_MISUSE, "the AWS %s is too long", what);
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] < ' ')
            return stk_fail(STK_MISUSE, "the AWS %s has a control character in it", what);
        target[i] = (char)value.data[i];
    }
    target[value.size] = '\0';
    return true;
}

#define COPY(target, value, what) copy(target, sizeof(target), value, what)

static bool read_file(const char *variable_name, const char *usual, stk_buffer **text) {
    const char *name = stk_variable(variable_name), *home = stk_variable("HOME");
    if (!name) name = usual;
    bool is_at_home = home && strncmp(name, "~/", 2) == 0;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", is_at_home ? home : "", name + is_at_home);
    if (stk_is_url(path)) return stk_fail(STK_MISUSE, "%s must be a local file", variable_name);
    /* /dev/null is the usual way to say that there is to be no such file. */
    if (strcmp(path, "/dev/null") == 0 || stk_path_examine(path) == STK_PATH_MISSING) return true;
    *text = stk_text_read(path, "bytes");
    return *text || stk_fail(STK_MISUSE, "AWS's file %s: %s", path, stk_last_error()->cause);
}

static stk_bytes in_file(const profile *self, int file, const char *kind, const char *section,
                         const char *parent, const char *key) {
    const stk_buffer *text = self->files[file];
    return text ? stk_ini_find((stk_bytes){text->data, text->size}, kind, section, parent, key)
                : NOTHING;
}

static stk_bytes setting(const profile *self, const char *parent, const char *key) {
    return either(in_file(self, CREDENTIALS, "profile", self->name, parent, key),
                  in_file(self, CONFIG, "profile", self->name, parent, key));
}

static bool open_profile(profile *self) {
    stk_bytes name = either(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"));
    if (name.size && !COPY(self->name, name, "profile")) return false;
    if (!read_file("AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials",
                   &self->files[CREDENTIALS]) ||
        !read_file("AWS_CONFIG_FILE", "~/.aws/config", &self->files[CONFIG]))
        return false;
    return strcmp(self->name, "default") == 0 || setting(self, NULL, NULL).data ||
           stk_fail(STK_MISUSE, "the AWS profile \"%s\" is in neither of AWS's shared files",
                    self->name);
}

static bool take_keys(stk_aws *aws, stk_bytes key, stk_bytes secret, stk_bytes token,
                      const char *where) {
    if (!key.size != !secret.size)
        return stk_fail(STK_MISUSE, "%s has an AWS %s", where,
                        key.size ? "access key but no secret key" : "secret key but no access key");
    for (size_t i = 0; i < key.size; i++)
        if (key.data[i] > '~')
            return stk_fail(STK_MISUSE,
                            "%s has an AWS access key with a character that is not ASCII, such as "
                            "a no-break space",
                            where);
    return COPY(aws->key, key, "access key") && COPY(aws->secret, secret, "secret key") &&
           COPY(aws->token, token, "session token");
}

static bool needs_another_service(const profile *self) {
    static const char *const keys[] = {"role_arn", "sso_session", "sso_start_url",
                                       "credential_process"};
    for (size_t i = 0; i < STK_COUNT(keys); i++)
        if (setting(self, NULL, keys[i]).size) return true;
    return stk_variable("AWS_WEB_IDENTITY_TOKEN_FILE") != NULL;
}

/* The keys all come from one place, the first that has any. */
static bool read_keys(stk_aws *aws, const profile *self) {
    stk_bytes unsigned_wanted = variable("AWS_NO_SIGN_REQUEST");
    aws->why_unsigned = "AWS_NO_SIGN_REQUEST is set";
    if (unsigned_wanted.size && !stk_is_word(unsigned_wanted, "no") &&
        !stk_is_word(unsigned_wanted, "false") && !stk_is_word(unsigned_wanted, "0"))
        return true;
    if (!take_keys(aws, variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                   either(variable("AWS_SESSION_TOKEN"), variable("AWS_SECURITY_TOKEN")),
                   "the environment"))
        return false;
    for (int file = 0; file < FILE_COUNT && !aws->key[0]; file++) {
#define FIND(key) in_file(self, file, "profile", self->name, NULL, key)
        if (!take_keys(aws, FIND("aws_access_key_id"), FIND("aws_secret_access_key"),
                       either(FIND("aws_session_token"), FIND("aws_security_token")),
                       "the profile"))
            return false;
#undef FIND
    }
    aws->why_unsigned = needs_another_service(self)
                            ? "stoker does not assume roles or sign in; `aws configure "
                              "export-credentials --format env` gives keys that it can use"
                            : "no AWS credentials were found";
    return true;
}

static bool read_place(stk_aws *aws, const profile *self) {
    char services[256];
    if (!COPY(services, setting(self, NULL, "services"), "services section")) return false;
    stk_bytes endpoints[] = {variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"),
                             in_file(self, CONFIG, "services", services, "s3", "endpoint_url"),
                             setting(self, "s3", "endpoint_url"),
                             setting(self, NULL, "endpoint_url")};
    stk_bytes endpoint = NOTHING;
    for (size_t i = 0; i < STK_COUNT(endpoints); i++) endpoint = either(endpoint, endpoints[i]);
    while (endpoint.size > 0 && endpoint.data[endpoint.size - 1] == '/') endpoint.size--;
    stk_bytes region = either(either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION")),
                              setting(self, NULL, "region"));
    stk_bytes bundle = either(variable("AWS_CA_BUNDLE"), setting(self, NULL, "ca_bundle"));
    aws->names_bucket_in_host = stk_is_word(setting(self, "s3", "addressing_style"), "virtual");
    if (!COPY(aws->endpoint, endpoint, "endpoint") || !COPY(aws->ca_bundle, bundle, "CA bundle") ||
        (region.size && !COPY(aws->region, region, "region")))
        return false;
    if (endpoint.size && !stk_is_web_url(aws->endpoint))
        return stk_fail(STK_MISUSE, "the AWS endpoint must begin with http:// or https://");
    return stk_aws_is_name(aws->region, strlen(aws->region)) ||
           stk_fail(STK_MISUSE, "\"%s\" is not the name of an AWS region", aws->region);
}

bool stk_aws_read(stk_aws *aws) {
    profile self = {.name = "default"};
    *aws = (stk_aws){.region = "us-east-1"};
    bool ok = open_profile(&self) && read_keys(aws, &self) && read_place(aws, &self);
    for (int file = 0; file < FILE_COUNT; file++) stk_release(self.files[file]);
    return ok;
}

bool stk_aws_is_name(const char *text, size_t length) {
    const char *allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_";
    return length > 0 && strspn(text, allowed) >= length;
}
