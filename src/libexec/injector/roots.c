/*
 * Gives OpenSSL a trusted certificate only when it asks for that subject, as its own look-up in a
 * directory does. Parsing all of a system's roots would take longer than the rest of a launch,
 * because OpenSSL 3.0 is slow to decode their keys. Runs in cordon-injector.
 */
#include "libexec/injector/roots.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "libexec/injector/policy.h"

/* The serial number, the signature's algorithm, the issuer and the validity: RFC 5280, 4.1. */
enum { FIELDS_BEFORE_SUBJECT = 4 };

/* It stays for as long as the process does. */
struct root {
	struct root *next;
	X509_NAME *subject;
	unsigned char *der;
	long length;
};

static struct root *known;

/* Moves `*at` to the contents of the DER element there. Returns their length, or -1. */
static long enter(const unsigned char **at, const unsigned char *end, int *class)
{
	long length;
	int tag;

	return ASN1_get_object(at, &length, &tag, class, end - *at) & 0x80 ? -1 : length;
}

/* Returns NULL if `der` is no certificate. The result only says when to parse the whole. */
static X509_NAME *subject_of(const unsigned char *der, long length)
{
	const unsigned char *at = der, *end = der + length;
	int class;

	/* Enter the certificate, and then its signed part. */
	for (int depth = 0; depth < 2; depth++)
		if (enter(&at, end, &class) < 0)
			return NULL;
	for (int passed = 0; passed < FIELDS_BEFORE_SUBJECT;) {
		const long size = enter(&at, end, &class);

		if (size < 0)
			return NULL;
		at += size;
		passed += class == V_ASN1_UNIVERSAL; /* The optional version has another class. */
	}
	return d2i_X509_NAME(NULL, &at, end - at);
}

/* OpenSSL calls this when its store has no certificate with the subject. */
static int load_by_subject(X509_LOOKUP *lookup, X509_LOOKUP_TYPE type, const X509_NAME *subject,
			   X509_OBJECT *result)
{
	bool found = false;

	ERR_set_mark(); /* A damaged certificate must not fail the handshake. */
	for (const struct root *root = known; root && type == X509_LU_X509; root = root->next) {
		const unsigned char *der = root->der;
		X509 *certificate = X509_NAME_cmp(root->subject, subject) == 0
					    ? d2i_X509_AUX(NULL, &der, root->length)
					    : NULL;

		if (certificate && X509_STORE_add_cert(X509_LOOKUP_get_store(lookup), certificate))
			found = found || X509_OBJECT_set1_X509(result, certificate);
		X509_free(certificate);
	}
	ERR_pop_to_mark();
	return found;
}

void roots_install(X509_STORE *store, const char *roots)
{
	X509_LOOKUP_METHOD *method = must(X509_LOOKUP_meth_new("cordon's roots"));
	BIO *text = must(BIO_new_mem_buf(roots, -1));
	struct root **last = &known;

	X509_LOOKUP_meth_set_get_by_subject(method, load_by_subject);
	(void)must(X509_STORE_add_lookup(store, method));
	while (!BIO_eof(text)) {
		struct root root = { 0 };

		if (PEM_bytes_read_bio(&root.der, &root.length, NULL, PEM_STRING_X509_TRUSTED, text,
				       NULL, NULL) &&
		    (root.subject = subject_of(root.der, root.length))) {
			*last = must(OPENSSL_memdup(&root, sizeof(root)));
			last = &(*last)->next;
		} else {
			OPENSSL_free(root.der);
		}
	}
	BIO_free(text);
	ERR_clear_error();
}
