/* Makes cordon-model's certificate with OpenSSL, and wraps each connection in TLS. */
#include "libexec/model/tls.h"

#include <event2/bufferevent.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdbool.h>

#include "base/mem.h"

static bool certify(X509 *certificate, EVP_PKEY *key)
{
	X509_NAME *name = X509_get_subject_name(certificate);
	X509_EXTENSION *address =
		X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "DNS:localhost");
	const bool made =
		address && X509_set_version(certificate, X509_VERSION_3) &&
		ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
		X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
		X509_time_adj_ex(X509_getm_notAfter(certificate), 1, 0, NULL) &&
		X509_NAME_add_entry_by_txt(name, "O", MBSTRING_ASC,
					   (const unsigned char *)"cordon-model", -1, -1, 0) &&
		X509_set_issuer_name(certificate, name) && X509_set_pubkey(certificate, key) &&
		X509_add_ext(certificate, address, -1) && X509_sign(certificate, key, EVP_sha256());

	X509_EXTENSION_free(address);
	return made;
}

static const char *to_pem(X509 *certificate)
{
	BIO *memory = BIO_new(BIO_s_mem());
	char *bytes = NULL;
	const long length = memory && PEM_write_bio_X509(memory, certificate)
				    ? BIO_get_mem_data(memory, &bytes)
				    : 0;
	const char *text = length > 0 ? mem_ndup(bytes, (size_t)length) : NULL;

	BIO_free(memory);
	return text;
}

static struct bufferevent *accept_tls(struct event_base *base, void *context)
{
	return bufferevent_openssl_socket_new(base, -1, SSL_new(context), BUFFEREVENT_SSL_ACCEPTING,
					      BEV_OPT_CLOSE_ON_FREE);
}

const char *tls_serve(struct evhttp *http)
{
	SSL_CTX *context = SSL_CTX_new(TLS_server_method());
	EVP_PKEY *key = EVP_EC_gen("P-256");
	X509 *certificate = X509_new();
	const bool ready = context && key && certificate && certify(certificate, key) &&
			   SSL_CTX_use_cert_and_key(context, certificate, key, NULL, 1) == 1;
	const char *text = ready ? to_pem(certificate) : NULL;

	X509_free(certificate);
	EVP_PKEY_free(key);
	evhttp_set_bevcb(http, accept_tls, context);
	return text;
}
