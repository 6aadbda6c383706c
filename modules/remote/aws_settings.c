#include "aws_settings.h"

#include "aws_file.h"
#include "memo.h"
#include "url.h"

#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

/* botocore renews credentials at least ten minutes before they expire. */
enum { FILE_SECONDS = 2, SOURCE_SECONDS = 60 };

/* Both by the hash of the variables. */
static memo known_settings, source_answers;

typedef struct {
    const char *name;
    char section[512]; /* in the config file */
    aws_file credentials, config;
} aws_profile;

static uint64_t hash_variables(void)
{
    static const char *const names[] = {"AWS_ACCESS_KEY_ID",
                                        "AWS_SECRET_ACCESS_KEY",
                                        "AWS_SESSION_TOKEN",
                                        "AWS_NO_SIGN_REQUEST",
                                        "AWS_PROFILE",
                                        "AWS_DEFAULT_PROFILE",
                                        "AWS_SHARED_CREDENTIALS_FILE",
                                        "AWS_CONFIG_FILE",
                                        "HOME",
                                        "AWS_REGION",
                                        "AWS_DEFAULT_REGION",
                                        "AWS_ENDPOINT_URL_S3",
                                        "AWS_ENDPOINT_URL",
                                        "AWS_CA_BUNDLE",
                                        "AWS_ROLE_ARN",
                                        "AWS_WEB_IDENTITY_TOKEN_FILE",
                                        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
                                        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"};
    uint64_t hash = 0;

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        hash = hash_text(hash, variable(names[i]));
    return hash;
}

/* The profile. */

static stk_status read_file_at(const char *path, aws_file *file)
{
    const char *home = variable("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    text whole;

    if (!starts_with(path, "~/"))
        return read_aws_file(path, file);
    if (!home && getpwuid_r(getuid(), &entry, strings, sizeof strings, &user) == 0 && user)
        home = user->pw_dir;
    if (!home)
        return STK_OK;
    text_clear(&whole);
    text_printf(&whole, "%s%s", home, path + 1);
    return read_aws_file(whole.at, file);
}

static stk_status read_profile(aws_profile *profile)
{
    const char *chosen = either(variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"));

    STK_TRY(read_file_at(either(variable("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials"),
                         &profile->credentials));
    STK_TRY(read_file_at(either(variable("AWS_CONFIG_FILE"), "~/.aws/config"), &profile->config));
    profile->name = either(chosen, "default");
    snprintf(profile->section, sizeof profile->section, "profile %s", profile->name);
    if (strcmp(profile->name, "default") == 0) {
        if (!has_section(&profile->config, profile->section))
            strcpy(profile->section, "default");
    } else if (!has_section(&profile->credentials, chosen) &&
               !has_section(&profile->config, profile->section)) {
        return stk_fail(STK_ERROR_ARGUMENT,
                        "AWS_PROFILE is \"%s\", but AWS's credentials file has no [%s], and its "
                        "config file no [%s]",
                        chosen, chosen, profile->section);
    }
    return STK_OK;
}

static const char *setting(const aws_profile *profile, const char *key)
{
    return either(find_setting(&profile->credentials, profile->name, key),
                  find_setting(&profile->config, profile->section, key));
}

/* Credentials. */

/* Blanks around a value come from pasting, or from a file of variables with Windows's line ends. */
static stk_status store(char *to, size_t size, const char *value, const char *what)
{
    value = either(value, "");
    value += strspn(value, " \t\r\n");
    size_t length = strlen(value);
    while (length > 0 && strchr(" \t\r\n", value[length - 1]))
        length--;
    if (length >= size || strcspn(value, "\r\n") < length)
        return stk_fail(STK_ERROR_ARGUMENT, "the %s for S3 is too long, or has a line break", what);
    *(char *)mempcpy(to, value, length) = '\0';
    return STK_OK;
}

#define STORE(field, value, what) store(field, sizeof(field), value, what)

static stk_status set_credentials(aws_settings *aws, const char *origin, const char *id,
                                  const char *secret, const char *token)
{
    if (!secret || !*secret)
        return stk_fail(STK_ERROR_ARGUMENT, "there is an access key in %s, but no secret key",
                        origin);
    aws->origin = origin;
    STK_TRY(STORE(aws->credentials.access_key_id, id, "access key"));
    for (const char *at = aws->credentials.access_key_id; *at; at++)
        if ((unsigned char)*at > '~')
            return stk_fail(STK_ERROR_ARGUMENT, "the access key in %s is not in ASCII", origin);
    STK_TRY(STORE(aws->credentials.secret_access_key, secret, "secret key"));
    return STORE(aws->credentials.session_token, token, "session token");
}

static stk_status take_keys(aws_settings *aws, const char *origin, const aws_file *file,
                            const char *section)
{
    return set_credentials(aws, origin, find_setting(file, section, "aws_access_key_id"),
                           find_setting(file, section, "aws_secret_access_key"),
                           find_setting(file, section, "aws_session_token"));
}

/* `needed_for` is the setting that only the source can act on, or NULL. */
static stk_status ask_source(aws_settings *aws, bool after_refusal, const char *needed_for)
{
    const uint64_t key = hash_variables();
    stk_s3_credentials given = {.size = sizeof given};

    if (after_refusal || !memo_get(&source_answers, key, &given)) {
        STK_TRY(stk_ask_s3_credential_source(after_refusal, &given));
        if (*given.access_key_id || !needed_for)
            memo_put(&source_answers, key, &given, sizeof given, SOURCE_SECONDS);
    }
    if (*given.access_key_id)
        return set_credentials(aws, "botocore or the program's source", given.access_key_id,
                               given.secret_access_key, given.session_token);
    if (needed_for)
        return stk_fail(
            STK_ERROR_ARGUMENT,
            "AWS's settings have %s, which Stoker leaves to botocore: in Python, install "
            "that; elsewhere, set the variables that `aws configure export-credentials "
            "--format env` prints",
            needed_for);
    aws->origin = "no credentials were found (those of a role need botocore)";
    return STK_OK;
}

static const char *role_setting(const aws_profile *profile)
{
    static const char *const keys[] = {"role_arn", "sso_account_id", "login_session"};

    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        if (setting(profile, keys[i]))
            return keys[i];
    return variable("AWS_WEB_IDENTITY_TOKEN_FILE") ? "AWS_WEB_IDENTITY_TOKEN_FILE" : NULL;
}

static bool is_on(const char *value)
{
    return value && strcmp(value, "0") != 0 && strcasecmp(value, "no") != 0 &&
           strcasecmp(value, "false") != 0 && strcasecmp(value, "off") != 0;
}

/* In botocore's order, so that the same identity is used with it and without. */
static stk_status find_credentials(aws_settings *aws, const aws_profile *profile,
                                   bool after_refusal)
{
    if (is_on(variable("AWS_NO_SIGN_REQUEST"))) {
        aws->origin = "AWS_NO_SIGN_REQUEST is set";
        return STK_OK;
    }
    if (variable("AWS_ACCESS_KEY_ID"))
        return set_credentials(aws, "the environment", variable("AWS_ACCESS_KEY_ID"),
                               variable("AWS_SECRET_ACCESS_KEY"), variable("AWS_SESSION_TOKEN"));
    if (role_setting(profile))
        return ask_source(aws, after_refusal, role_setting(profile));
    if (find_setting(&profile->credentials, profile->name, "aws_access_key_id"))
        return take_keys(aws, "AWS's credentials file", &profile->credentials, profile->name);
    if (setting(profile, "credential_process"))
        return ask_source(aws, after_refusal, "credential_process");
    if (find_setting(&profile->config, profile->section, "aws_access_key_id"))
        return take_keys(aws, "AWS's config file", &profile->config, profile->section);
    return ask_source(aws, after_refusal, NULL);
}

uint64_t hash_credentials(const stk_s3_credentials *credentials)
{
    const uint64_t id = hash_text(0, credentials->access_key_id);

    return hash_text(hash_text(id, credentials->secret_access_key), credentials->session_token);
}

/* The server. */

bool is_region(const char *name)
{
    return *name && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz"
                                       "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_")];
}

static const char *find_endpoint(const aws_profile *profile)
{
    const char *given = either(variable("AWS_ENDPOINT_URL_S3"), variable("AWS_ENDPOINT_URL"));
    char services[512];

    snprintf(services, sizeof services, "services %s", either(setting(profile, "services"), ""));
    given = either(given, find_setting(&profile->config, services, "s3.endpoint_url"));
    return either(given,
                  either(setting(profile, "s3.endpoint_url"), setting(profile, "endpoint_url")));
}

static stk_status find_server(aws_settings *aws, const aws_profile *profile)
{
    const char *region = either(variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"));
    const char *style = setting(profile, "s3.addressing_style");

    region = either(region, either(setting(profile, "region"), "us-east-1"));
    STK_TRY(STORE(aws->region, region, "region"));
    if (!is_region(aws->region))
        return stk_fail(STK_ERROR_ARGUMENT, "\"%s\" cannot be a region of S3", aws->region);
    STK_TRY(STORE(aws->endpoint, find_endpoint(profile), "endpoint"));
    for (size_t end = strlen(aws->endpoint); end > 0 && aws->endpoint[end - 1] == '/'; end--)
        aws->endpoint[end - 1] = '\0';
    if (*aws->endpoint && !is_http_url(aws->endpoint))
        return stk_fail(STK_ERROR_ARGUMENT,
                        "AWS_ENDPOINT_URL or endpoint_url must start with http:// or https://");
    aws->puts_bucket_in_host =
        style && strcmp(style, "auto") != 0 ? strcmp(style, "virtual") == 0 : !*aws->endpoint;
    return STORE(aws->ca_bundle, either(variable("AWS_CA_BUNDLE"), setting(profile, "ca_bundle")),
                 "CA bundle's path");
}

stk_status load_aws_settings(bool after_refusal, aws_settings *aws)
{
    const uint64_t key = hash_variables();
    aws_profile profile = {0};

    if (!after_refusal && memo_get(&known_settings, key, aws))
        return STK_OK;
    *aws = (aws_settings){.variables = key};
    stk_status status = read_profile(&profile);
    if (status == STK_OK)
        status = find_server(aws, &profile);
    if (status == STK_OK)
        status = find_credentials(aws, &profile, after_refusal);
    if (status == STK_OK && hash_variables() == key)
        memo_put(&known_settings, key, aws, sizeof *aws, FILE_SECONDS);
    free(profile.credentials.entries.data);
    free(profile.config.entries.data);
    return status;
}
