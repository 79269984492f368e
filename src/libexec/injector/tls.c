/* Sets up OpenSSL for the run's clients and for the servers, in cordon-injector. */
#include "libexec/injector/tls.h"

#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <string.h>

#include "base/text.h"
#include "libexec/injector/authority.h"
#include "libexec/injector/roots.h"

/* The only protocol that is spoken, in the form that ALPN uses. */
static const unsigned char http_1_1[] = "\x08http/1.1";

static SSL_CTX *for_clients, *for_servers;

static bool names_site(const char *name, const struct target *site)
{
	struct target named;

	return text_equal(name, site->host) || (!target_parse(name, strlen(name), &named) &&
						!named.port && text_equal(named.host, site->host));
}

/* A client may send no name, as for an address. The server is given the site's name in any case. */
static int check_name(SSL *ssl, int *alert, void *unused)
{
	const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);

	(void)unused;
	if (!name || names_site(name, SSL_get_app_data(ssl)))
		return SSL_TLSEXT_ERR_OK;
	*alert = SSL_AD_UNRECOGNIZED_NAME;
	return SSL_TLSEXT_ERR_ALERT_FATAL;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *length,
			   const unsigned char *offered, unsigned size, void *unused)
{
	(void)ssl;
	(void)unused;
	for (unsigned at = 0; at < size; at += offered[at] + 1U) {
		*chosen = offered + at + 1;
		*length = offered[at];
		if (*length == *http_1_1 && size - at > *length &&
		    (memcmp(*chosen, "http/1.1", *length) == 0 ||
		     memcmp(*chosen, "http/1.0", *length) == 0))
			return SSL_TLSEXT_ERR_OK;
	}
	return SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* Many peers close without TLS's closing message, and HTTP's framing shows whether that cut them.
 */
static SSL_CTX *new_context(const SSL_METHOD *method)
{
	SSL_CTX *context = SSL_CTX_new(method);

	if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
		return NULL;
	SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF | SSL_OP_NO_RENEGOTIATION |
					     SSL_OP_NO_TICKET);
	SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
	return context;
}

bool tls_init(void)
{
	for_clients = new_context(TLS_server_method());
	for_servers = new_context(TLS_client_method());
	if (!for_clients || !for_servers)
		return false;
	SSL_CTX_set_num_tickets(for_clients, 0);
	SSL_CTX_set_tlsext_servername_callback(for_clients, check_name);
	SSL_CTX_set_alpn_select_cb(for_clients, choose_protocol, NULL);
	SSL_CTX_set_verify(for_servers, SSL_VERIFY_PEER, NULL);
	/* As with curl, a certificate that the user trusts need not be a root. */
	return X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(for_servers),
					   X509_V_FLAG_PARTIAL_CHAIN) &&
	       SSL_CTX_set_alpn_protos(for_servers, http_1_1, sizeof(http_1_1) - 1) == 0;
}

void tls_trust(const char *roots)
{
	roots_install(SSL_CTX_get_cert_store(for_servers), roots);
}

SSL *tls_for_client(const struct target *site)
{
	SSL *ssl = must(SSL_new(for_clients));
	struct target *same = &policy.sites.at[site - policy.sites.at]; /* Without `const`. */

	return must(SSL_set_app_data(ssl, same) && authority_equip(ssl, site) ? ssl : NULL);
}

SSL *tls_for_server(const struct target *site)
{
	SSL *ssl = must(SSL_new(for_servers));
	X509_VERIFY_PARAM *checks = SSL_get0_param(ssl);

	SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
	const bool named = site->literal
				   ? X509_VERIFY_PARAM_set1_ip_asc(checks, site->host)
				   : X509_VERIFY_PARAM_set1_host(checks, site->host, 0) &&
					     SSL_set_tlsext_host_name(ssl, mem_dup(site->host));

	return must(named ? ssl : NULL);
}

const char *tls_client_failure(unsigned long code)
{
	switch (ERR_GET_LIB(code) == ERR_LIB_SSL ? ERR_GET_REASON(code) : 0) {
	case 0:
		return NULL;
	case SSL_R_CALLBACK_FAILED:
		return "a program named another host in its TLS handshake";
	case SSL_R_NO_APPLICATION_PROTOCOL:
		return "a program did not offer HTTP/1.1, the only protocol that cordon can read";
	case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
	case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
	case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
		return "a program did not trust the run's own certificate; give it the file that "
		       "SSL_CERT_FILE names in the run";
	default:
		return mem_printf("TLS with a program failed (%s)", ERR_reason_error_string(code));
	}
}

const char *tls_server_failure(const SSL *ssl, unsigned long code)
{
	const long verdict = SSL_get_verify_result(ssl);
	const char *reason = ERR_GET_LIB(code) ? ERR_reason_error_string(code) : NULL;

	if (verdict != X509_V_OK)
		return mem_printf("the server's certificate is not valid (%s); if it is from a "
				  "private authority, set SSL_CERT_FILE for cordon",
				  X509_verify_cert_error_string(verdict));
	return mem_printf("TLS with the server failed (%s)",
			  reason ? reason : "it closed the connection");
}
