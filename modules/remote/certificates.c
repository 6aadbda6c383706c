#include "certificates.h"

#include "text.h"

#include <stdatomic.h>
#include <sys/stat.h>

static atomic_bool is_bundle_required;

void require_bundle(void)
{
    is_bundle_required = true;
}

const char *certificate_variable(const char *preferred)
{
    return *preferred                       ? "AWS_CA_BUNDLE"
           : variable("REQUESTS_CA_BUNDLE") ? "REQUESTS_CA_BUNDLE"
           : variable("CURL_CA_BUNDLE")     ? "CURL_CA_BUNDLE"
                                            : "SSL_CERT_FILE";
}

static CURLcode set_paths(CURL *easy, const char *bundle, const char *folder)
{
    const CURLcode result = curl_easy_setopt(easy, CURLOPT_CAINFO, bundle);

    return result == CURLE_OK ? curl_easy_setopt(easy, CURLOPT_CAPATH, folder) : result;
}

CURLcode set_certificates(CURL *easy, const char *preferred, bool *omits_bundle)
{
    const char *only =
        *preferred ? preferred : either(variable("REQUESTS_CA_BUNDLE"), variable("CURL_CA_BUNDLE"));
    const char *bundle = variable("SSL_CERT_FILE"), *folder = variable("SSL_CERT_DIR");
    CURLcode result = CURLE_OK;
    struct stat info;

    if (only && stat(only, &info) == 0 && S_ISDIR(info.st_mode))
        return set_paths(easy, NULL, only);
    if (only)
        return set_paths(easy, only, folder);
    *omits_bundle = !is_bundle_required;
    if (*omits_bundle || bundle)
        result = curl_easy_setopt(easy, CURLOPT_CAINFO, *omits_bundle ? NULL : bundle);
    return result == CURLE_OK && folder ? curl_easy_setopt(easy, CURLOPT_CAPATH, folder) : result;
}
