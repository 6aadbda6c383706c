#include "certificates.h"

#include "text.h"

#include <sys/stat.h>

CURLcode set_certificates(CURL *easy, const char *preferred)
{
    static const char *const variables[] = {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
                                            "SSL_CERT_FILE"};
    const char *file = *preferred ? preferred : NULL, *folder = variable("SSL_CERT_DIR");
    struct stat info;

    for (size_t i = 0; !file && i < sizeof variables / sizeof *variables; i++)
        file = variable(variables[i]);
    if (file && stat(file, &info) == 0 && S_ISDIR(info.st_mode)) {
        folder = file;
        file = NULL;
    }
    const CURLcode result = file ? curl_easy_setopt(easy, CURLOPT_CAINFO, file) : CURLE_OK;
    return result == CURLE_OK && folder ? curl_easy_setopt(easy, CURLOPT_CAPATH, folder) : result;
}
