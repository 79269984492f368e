/* Reads the caller's certificate files, and plans the run's. Runs in the supervisor. */
#include "sandbox/egress/certificates.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/pem.h"
#include "base/text.h"
#include "sandbox/config/custody.h"

enum { FILE_LIMIT = 4 << 20, ADDED_LIMIT = 8 << 20 };

/* The first of these that exists holds the system's roots. */
static const char *const system_files[] = {
	"/etc/ssl/certs/ca-certificates.crt",
	"/etc/pki/tls/certs/ca-bundle.crt",
	"/etc/ssl/ca-bundle.pem",
	"/etc/ssl/cert.pem",
};

enum use {
	USE_BUNDLE,	   /* It is set to the file with every certificate. */
	USE_BUNDLE_IF_SET, /* Its tool obeys one of the others, unless this overrides that. */
	/* It is set to a file without the system's roots, which its tool would parse at each start.
	 */
	USE_ADDITIONS,
	USE_DIRECTORIES, /* It is read, and left as it is. */
};

static const struct {
	const char *name;
	enum use use;
} variables[] = {
	{ "SSL_CERT_FILE", USE_BUNDLE },
	{ "CURL_CA_BUNDLE", USE_BUNDLE },
	{ "GIT_SSL_CAINFO", USE_BUNDLE },
	{ "REQUESTS_CA_BUNDLE", USE_BUNDLE },
	{ "PIP_CERT", USE_BUNDLE },
	{ "CARGO_HTTP_CAINFO", USE_BUNDLE },
	{ "NODE_EXTRA_CA_CERTS", USE_ADDITIONS },
	{ "DENO_CERT", USE_ADDITIONS },
	{ "NIX_SSL_CERT_FILE", USE_BUNDLE_IF_SET },
	{ "AWS_CA_BUNDLE", USE_BUNDLE_IF_SET },
	{ "CODEX_CA_CERTIFICATE", USE_BUNDLE_IF_SET },
	{ "NPM_CONFIG_CAFILE", USE_BUNDLE_IF_SET },
	{ "npm_config_cafile", USE_BUNDLE_IF_SET },
	{ "YARN_CAFILE", USE_BUNDLE_IF_SET },
	{ "BUNDLE_SSL_CA_CERT", USE_BUNDLE_IF_SET },
	{ "SSL_CERT_DIR", USE_DIRECTORIES },
	{ "GIT_SSL_CAPATH", USE_DIRECTORIES },
};

static const char *system_file(void)
{
	for (size_t i = 0; i < COUNT(system_files); i++)
		if (path_exists(system_files[i]))
			return path_resolve(system_files[i], NULL);
	return NULL;
}

static int add_file(const char *path, struct buf *out, struct error *err)
{
	struct buf bytes = { 0 };

	if (out->length > ADDED_LIMIT)
		return error_set(err, "the certificates exceed the limit of %d bytes", ADDED_LIMIT);
	if (file_read(path, FILE_LIMIT, &bytes, err) < 0)
		return -1;
	pem_copy_certificates(buf_text(&bytes), out);
	return 0;
}

struct gatherer {
	struct plan *plan;
	struct certificates *found;
	struct strv seen; /* Real paths. */
};

/* A directory's entries are usually links to a few files, among others that hold no certificate. */
static void add_directory(struct gatherer *gatherer, const char *directory)
{
	const struct strv names = file_list(directory);
	struct error ignored;

	strv_foreach(name, &names) {
		const char *real = path_resolve(path_join(directory, name), NULL);

		if (real && !strv_has(&gatherer->seen, real)) {
			strv_push(&gatherer->seen, real);
			add_file(real, &gatherer->found->added, &ignored);
		}
	}
}

static void add_path(struct gatherer *gatherer, const char *source, const char *path)
{
	struct plan *plan = gatherer->plan;
	const char *absolute = *path == '/' ? path : path_join(plan->workdir, path);
	const char *real = path_resolve(absolute, NULL);
	struct error err;

	if (strv_has(&gatherer->seen, real ? real : absolute))
		return;
	strv_push(&gatherer->seen, real ? real : absolute);
	if (path_is_directory(absolute))
		add_directory(gatherer, absolute);
	else if (add_file(absolute, &gatherer->found->added, &err) < 0)
		strv_push(&plan->notes, mem_printf("%s is not used: %s", source, err.text));
	if (real && plan->credentials.count && custody_is_exposed(absolute, &plan->agent_writable))
		strv_push(&plan->gaps,
			  mem_printf("a run could have changed %s, which says what servers may be "
				     "sent your secrets; keep it where no run can write",
				     absolute));
}

static void add_variable(struct gatherer *gatherer, size_t index, const char *value)
{
	const char *name = variables[index].name;
	const struct strv directories = strv_split(value, ':');

	if (variables[index].use == USE_DIRECTORIES)
		strv_foreach(directory, &directories)
			add_path(gatherer, name, directory);
	else if (value && *value)
		add_path(gatherer, name, value);
}

void certificates_gather(struct plan *plan, struct certificates *found)
{
	struct gatherer gatherer = { plan, found };
	const char *system = system_file();
	struct error err;

	if (system && add_file(system, &found->system, &err) < 0)
		strv_push(&plan->notes,
			  mem_printf("the system's certificates are not used: %s", err.text));
	if (system)
		strv_add(&gatherer.seen, system, path_parent(system), NULL);
	for (size_t i = 0; i < COUNT(variables); i++) {
		add_variable(&gatherer, i, getenv(variables[i].name));
		if (plan_env_was_asked(plan, variables[i].name))
			add_variable(&gatherer, i, env_get(&plan->env, variables[i].name));
	}
	strv_foreach(path, &plan->certificate_files)
		add_path(&gatherer, "a certificate file in your settings", path);
}

void certificates_install(struct plan *plan, const struct certificates *found,
			  const char *authority)
{
	const struct origin origin = origin_cordon("the run's certificates");
	const char *own = mem_printf("%s%s", authority, buf_text(&found->added));
	const char *all = mem_printf("%s%s", own, buf_text(&found->system));
	const char *bundle = plan_add_run_file(plan, "ca-bundle.pem", all);
	const char *additions = plan_add_run_file(plan, "ca-additions.pem", own);
	const char *system = system_file();

	for (size_t i = 0; i < COUNT(variables); i++) {
		const enum use use = variables[i].use;

		if (use == USE_BUNDLE ||
		    (use == USE_BUNDLE_IF_SET && env_get(&plan->env, variables[i].name)))
			plan_set_env(plan, variables[i].name, bundle, origin);
		else if (use == USE_ADDITIONS)
			plan_set_env(plan, variables[i].name, additions, origin);
	}
	/* A `cafile` in npm's settings would override NODE_EXTRA_CA_CERTS. */
	if (plan->certificate_files.count)
		plan_set_env(plan, "npm_config_cafile", bundle, origin);
	/* This is for the programs that obey no variable. */
	if (system && plan_has_rootfs(plan))
		list_push(&plan->injected_files,
			  (struct text_file){ system, mem_printf("%s%s", authority,
								 buf_text(&found->system)) });
}
