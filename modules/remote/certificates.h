/* Whose certificates are trusted: a folder's and a bundle's, the system's unless others are named.
 */
#ifndef REMOTE_CERTIFICATES_H
#define REMOTE_CERTIFICATES_H

#include <curl/curl.h>
#include <stdbool.h>

/* `preferred` names a bundle, or is empty. OpenSSL parses all of a bundle for each connection, but
 * reads from a folder only what it needs. So at first the bundle may be left out, which
 * `*omits_bundle` says. */
CURLcode set_certificates(CURL *easy, const char *preferred, bool *omits_bundle);

/* The one that would count, of those that may name a bundle. */
const char *certificate_variable(const char *preferred);

/* From now on it is never left out. */
void require_bundle(void);

#endif
