/* Parses http_proxy, https_proxy, all_proxy and no_proxy, in the supervisor and in cordon-door. */
#include "sandbox/net/upstream.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

/* In each list, the first variable that is set and not empty wins. */
static const char *const http_names[] = { "http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY",
					  NULL };
static const char *const https_names[] = { "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY",
					   NULL };
static const char *const exempt_names[] = { "no_proxy", "NO_PROXY", NULL };

void upstream_inherit(struct strv *env)
{
	const char *const *const tables[] = { http_names, https_names, exempt_names };

	for (size_t i = 0; i < COUNT(tables); i++)
		for (const char *const *name = tables[i]; *name; name++) {
			const char *value = getenv(*name);

			if (value)
				env_set(env, *name, value);
		}
}

/* Returns the name, not the value, of the first of `names` that is set and not empty, or NULL. */
static const char *first_set(const struct strv *env, const char *const *names)
{
	for (; *names; names++) {
		const char *value = env_get(env, *names);

		if (value && *value)
			break;
	}
	return *names;
}

static bool is_socks_for_all(const struct strv *env, const char *name)
{
	return name && strcasecmp(name, "all_proxy") == 0 &&
	       strncasecmp(env_get(env, name), "socks", strlen("socks")) == 0;
}

/*
 * Returns the variable for one scheme. The door cannot speak SOCKS, and must not go around the
 * user's proxy. So in place of such an all_proxy it takes the proxy of the `other` scheme.
 */
static const char *choose(const struct strv *env, const char *const *names,
			  const char *const *other)
{
	const char *name = first_set(env, names);

	return is_socks_for_all(env, name) ? first_set(env, other) : name;
}

const char *upstream_basic(const char *credentials, size_t length)
{
	const size_t size = sodium_base64_encoded_len(length, sodium_base64_VARIANT_ORIGINAL);

	return mem_printf("Basic %s",
			  sodium_bin2base64(mem_alloc(size), size, (const uint8_t *)credentials,
					    length, sodium_base64_VARIANT_ORIGINAL));
}

/* Builds a Proxy-Authorization line from the percent-encoded USER[:PASSWORD] of a proxy's URL. */
static const char *authorization_line(const char *user, const char *end)
{
	struct buf plain = { 0 };

	for (const char *at = user; at < end; at++) {
		uint8_t byte = (uint8_t)*at;

		if (*at == '%' && end - at > 2 &&
		    sodium_hex2bin(&byte, 1, at + 1, 2, NULL, NULL, NULL) == 0)
			at += 2;
		else
			byte = (uint8_t)*at;
		buf_add(&plain, &byte, 1);
	}
	if (!memchr(user, ':', (size_t)(end - user)))
		buf_puts(&plain, ":");
	return mem_printf("Proxy-Authorization: %s\r\n", upstream_basic(plain.data, plain.length));
}

static int parse_proxy(const struct strv *env, const char *name, struct upstream_proxy *proxy,
		       struct error *err)
{
	*proxy = (struct upstream_proxy){ .fields = "" };
	if (!name)
		return 0;
	const char *url = env_get(env, name);

	if (strncasecmp(url, "http://", strlen("http://")) == 0)
		url += strlen("http://");
	const char *at = strrchr(url, '@'), *host = at ? at + 1 : url;
	const char *problem = strstr(url, "://")
				      ? "it is not an http:// proxy"
				      : target_parse(host, strcspn(host, "/"), &proxy->target);

	if (problem)
		return error_set(err,
				 "cannot use the proxy in $%s: %s; set it to "
				 "http://[USER:PASSWORD@]HOST[:PORT], or unset it",
				 name, problem);
	if (!proxy->target.port)
		proxy->target.port = 80;
	if (at)
		proxy->fields = authorization_line(url, at);
	return 0;
}

int upstream_parse(const struct strv *env, struct upstream *upstream, struct error *err)
{
	const char *name = first_set(env, exempt_names);
	char *exempt = mem_dup(name ? env_get(env, name) : "");

	for (char *space = exempt; (space = strchr(space, ' '));)
		*space = ',';
	upstream->exempt = strv_split(exempt, ',');
	if (parse_proxy(env, choose(env, https_names, http_names), &upstream->https, err) < 0)
		return -1;
	return parse_proxy(env, choose(env, http_names, https_names), &upstream->http, err);
}

/* Returns whether the no_proxy entry `entry` matches `target`. */
static bool exempts(const char *entry, const struct target *target)
{
	const char *name = entry + strspn(entry, "*.");
	struct address_range range;
	struct target domain;

	if (text_equal(entry, "*") || (target->literal && address_range_parse(entry, &range) &&
				       address_range_has(&range, &target->address)))
		return true;
	return !target_parse(name, strlen(name), &domain) &&
	       (!domain.port || domain.port == target->port) &&
	       (text_equal(domain.host, target->host) || target_is_beneath(target, domain.host));
}

const struct upstream_proxy *upstream_for(const struct upstream *upstream,
					  const struct target *target, bool plain_http)
{
	const struct upstream_proxy *proxy = plain_http ? &upstream->http : &upstream->https;

	if (!*proxy->target.host || target_is_loopback(target))
		return NULL;
	strv_foreach(entry, &upstream->exempt)
		if (exempts(entry, target))
			return NULL;
	return proxy;
}
