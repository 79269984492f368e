/* Keeps the credentials and rules, and decides when to ask for a renewal, in cordon-injector. */
#include "libexec/injector/policy.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

/* The run can provoke a 401 at will, so it must not be able to start renewals at will. */
enum { PAUSE_AFTER_FAILURE_MS = 5000, PAUSE_AFTER_SUCCESS_MS = 1000 };

struct policy policy;

void *must(void *memory)
{
	if (!memory)
		_exit(EXIT_FAILURE);
	return memory;
}

static const struct target *find(const struct targets *targets, const char *host, uint16_t port)
{
	list_foreach(target, targets)
		if (target->port == port && text_equal(target->host, host))
			return target;
	return NULL;
}

const struct target *policy_site(const char *host, uint16_t port)
{
	return find(&policy.sites, host, port);
}

bool secret_is_for(const struct secret *secret, const struct target *site)
{
	return find(&secret->hosts, site->host, site->port);
}

static void add_site(struct target site, uint16_t port)
{
	site.port = port;
	if (!policy_site(site.host, port))
		list_push(&policy.sites, site);
}

static int add_rule(const char *text, struct error *err)
{
	uint16_t ports[2];

	if (http_rule_add(&policy.rules, text, err) < 0)
		return -1;
	const struct allow_rule *host = &policy.rules.at[policy.rules.count - 1].host;

	allow_rule_ports(host, ports);
	add_site(host->target, ports[0]);
	add_site(host->target, ports[1]);
	return 0;
}

static int add_host(struct secret *secret, const char *text, struct error *err)
{
	struct target host;

	if (http_rule_parse_host(text, &host, err) < 0)
		return -1;
	list_push(&secret->hosts, host);
	add_site(host, host.port);
	return 0;
}

static bool has_expired(const struct secret *secret)
{
	return secret->renew_at && clock_now_ms() >= secret->renew_at;
}

static void set_value(struct secret *secret, const struct injector_message *message)
{
	const bool changed = !text_equal(secret->value, message->text);

	if (changed) {
		if (secret->previous)
			OPENSSL_cleanse(secret->previous, strlen(secret->previous));
		free(secret->previous);
		secret->previous = secret->value;
		secret->value = must(strdup(message->text));
		secret->generation++;
	}
	secret->renew_at = message->number;
	if (secret->renewing && has_expired(secret))
		secret->pause_expired = clock_ms() + PAUSE_AFTER_FAILURE_MS;
	if (secret->renewing && secret->rejected)
		secret->pause_rejected =
			clock_ms() + (changed ? PAUSE_AFTER_SUCCESS_MS : PAUSE_AFTER_FAILURE_MS);
	secret->renewing = false;
}

int policy_apply(const struct injector_message *message, struct error *err)
{
	const size_t count = policy.secrets.count;

	if (message->kind == INJECTOR_RULE)
		return add_rule(message->text, err);
	if (message->kind == INJECTOR_CREDENTIAL && count < POLICY_CREDENTIAL_LIMIT) {
		list_push(&policy.secrets, (struct secret){ .index = (uint32_t)count,
							    .placeholder = message->text,
							    .renewable = message->number });
		return 0;
	}
	if (message->index >= count)
		return error_set(err, "a message names no credential");
	struct secret *secret = &policy.secrets.at[message->index];

	switch (message->kind) {
	case INJECTOR_HOST:
		return add_host(secret, message->text, err);
	case INJECTOR_HEADER:
		strv_push(&secret->headers, message->text);
		return 0;
	case INJECTOR_PATH:
		return http_rule_add_path(&secret->paths, message->text, err);
	case INJECTOR_VALUE:
		set_value(secret, message);
		return 0;
	default:
		return error_set(err, "a message is out of place");
	}
}

bool secret_renew(struct secret *secret, bool rejected)
{
	const int64_t pause = rejected ? secret->pause_rejected : secret->pause_expired;

	if (secret->renewable && !secret->renewing && (rejected || has_expired(secret)) &&
	    clock_ms() >= pause) {
		secret->renewing = true;
		secret->rejected = rejected;
		policy_report(rejected ? INJECTOR_STALE : INJECTOR_EXPIRED,
			      &(struct report_subject){ secret->hosts.at }, secret, NULL);
	}
	return secret->renewing;
}

/* A run can learn a value in another way, such as from a file in its workspace. */
static const char *without_values(const char *text)
{
	char *copy = mem_dup(text);

	list_foreach(secret, &policy.secrets)
		for (char *at = copy; secret->value && (at = strstr(at, secret->value)); at++)
			memset(at, '*', strlen(secret->value));
	return copy;
}

void policy_report(enum injector_event event, const struct report_subject *subject,
		   const struct secret *secret, const char *reason)
{
	struct injector_report report = { .event = (uint8_t)event,
					  .port = subject->site->port,
					  .credential = secret ? secret->index : 0 };

	memcpy(report.host, subject->site->host, sizeof(report.host));
	if (subject->method)
		(void)snprintf(report.method, sizeof(report.method), "%s",
			       without_values(subject->method));
	if (subject->path)
		(void)snprintf(report.path, sizeof(report.path), "%s",
			       without_values(subject->path));
	if (reason)
		(void)snprintf(report.reason, sizeof(report.reason), "%s", reason);
	policy.report(&report);
}
