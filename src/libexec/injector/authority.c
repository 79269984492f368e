/* Makes the run's certificates with OpenSSL, in cordon-injector. */
#include "libexec/injector/authority.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

/* A certificate must outlive any run, and macOS rejects one that lasts over 825 days. */
enum { VALID_DAYS = 800, SERIAL_BITS = 127 };

struct extension {
	int nid;
	const char *value;
};

static EVP_PKEY *leaf_key;
static X509 **leaves; /* One for each element of `policy.sites`. */

static bool set_serial(X509 *certificate)
{
	BIGNUM *serial = BN_new();
	const bool set = serial &&
			 BN_rand(serial, SERIAL_BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
			 BN_to_ASN1_INTEGER(serial, X509_get_serialNumber(certificate));

	BN_free(serial);
	return set;
}

/* The subject has no common name, which some clients would check against the name constraints. */
static X509 *begin(const char *organization, EVP_PKEY *key)
{
	X509 *certificate = must(X509_new());

	if (X509_set_version(certificate, X509_VERSION_3) && set_serial(certificate) &&
	    X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, NULL) &&
	    X509_time_adj_ex(X509_getm_notAfter(certificate), VALID_DAYS, 0, NULL) &&
	    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
				       (const unsigned char *)organization, -1, -1, 0) &&
	    X509_set_pubkey(certificate, key))
		return certificate;
	X509_free(certificate);
	return NULL;
}

static bool sign(X509 *certificate, const struct extension *extensions, X509 *issuer, EVP_PKEY *key)
{
	X509V3_CTX context = { 0 };
	bool good = certificate && X509_set_issuer_name(certificate, X509_get_subject_name(issuer));

	X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
	for (; good && extensions->value; extensions++) {
		X509_EXTENSION *made =
			X509V3_EXT_conf_nid(NULL, &context, extensions->nid, extensions->value);

		good = made && X509_add_ext(certificate, made, -1);
		X509_EXTENSION_free(made);
	}
	return good && X509_sign(certificate, key, EVP_sha256());
}

/*
 * A kind of name with no constraint would be unlimited, so an unused kind is ruled out. Addresses
 * are left unlimited if a site is one, because BoringSSL (and so every agent built with Bun)
 * rejects a certificate for an address under any constraint on addresses.
 */
static const char *name_constraints(void)
{
	bool has_name = false, has_address = false;
	struct strv parts = { 0 };

	strv_push(&parts, "critical");
	list_foreach(site, &policy.sites) {
		if (!site->literal)
			strv_push_once(&parts, mem_printf("permitted;DNS:%s", site->host));
		has_name |= !site->literal;
		has_address |= site->literal;
	}
	if (!has_name)
		strv_push(&parts, "permitted;DNS:invalid");
	if (!has_address)
		strv_add(&parts, "excluded;IP:0.0.0.0/0.0.0.0", "excluded;IP:::/::", NULL);
	return strv_join(&parts, ",");
}

static X509 *make_leaf(const struct target *site, X509 *authority, EVP_PKEY *key)
{
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:FALSE" },
		{ NID_key_usage, "critical,digitalSignature" },
		{ NID_ext_key_usage, "serverAuth" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_authority_key_identifier, "keyid:always" },
		{ NID_subject_alt_name,
		  mem_printf("%s:%s", site->literal ? "IP" : "DNS", site->host) },
		{ 0 },
	};
	X509 *leaf = begin("cordon", leaf_key);

	return sign(leaf, extensions, authority, key) ? leaf : NULL;
}

static const char *to_pem(X509 *certificate)
{
	BIO *memory = must(BIO_new(BIO_s_mem()));
	char *bytes = NULL;
	const long length =
		PEM_write_bio_X509(memory, certificate) ? BIO_get_mem_data(memory, &bytes) : 0;
	const char *text = length > 0 ? mem_ndup(bytes, (size_t)length) : NULL;

	BIO_free(memory);
	return text;
}

const char *authority_create(void)
{
	const struct extension extensions[] = {
		{ NID_basic_constraints, "critical,CA:TRUE,pathlen:0" },
		{ NID_key_usage, "critical,keyCertSign,cRLSign" },
		{ NID_subject_key_identifier, "hash" },
		{ NID_name_constraints, name_constraints() },
		{ 0 },
	};
	EVP_PKEY *key = EVP_EC_gen("P-256");

	leaf_key = EVP_EC_gen("P-256");
	leaves = mem_alloc(policy.sites.count * sizeof(X509 *));
	X509 *authority = key && leaf_key ? begin("cordon authority for one run", key) : NULL;
	bool good = sign(authority, extensions, authority, key);

	for (size_t i = 0; good && i < policy.sites.count; i++)
		good = (leaves[i] = make_leaf(&policy.sites.at[i], authority, key)) != NULL;
	const char *text = good ? to_pem(authority) : NULL;

	X509_free(authority);
	EVP_PKEY_free(key); /* This overwrites the private key. */
	return text;
}

bool authority_equip(SSL *ssl, const struct target *site)
{
	return SSL_use_cert_and_key(ssl, leaves[site - policy.sites.at], leaf_key, NULL, 1) == 1;
}
