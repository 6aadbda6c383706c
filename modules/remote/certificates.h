/* Whose certificates are trusted. */
#ifndef REMOTE_CERTIFICATES_H
#define REMOTE_CERTIFICATES_H

#include <curl/curl.h>

/* Those in `preferred`, unless that is empty; else those that the environment names; else the
 * system's. */
CURLcode set_certificates(CURL *easy, const char *preferred);

#endif
