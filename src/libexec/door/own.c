/* Keeps the names of the run's own loopback, in cordon-door. */
#include "libexec/door/own.h"

#include <string.h>
#include <strings.h>

#include "base/host.h"
#include "base/mem.h"
#include "base/text.h"

static bool has_namespace;
static struct {
	struct alias {
		const char *name;
		struct address address;
	} * at;
	size_t count;
} aliases;
static struct {
	uint16_t *at;
	size_t count;
} published;

int own_add(const char *value, struct error *err)
{
	const char *comma = strchr(value, ',');
	struct alias alias = { .name = mem_ndup(value, strcspn(value, ",")) };

	has_namespace = true;
	if (!*value)
		return 0;
	if (!comma || !address_parse(comma + 1, &alias.address))
		return error_set(err, "'%s' is not NAME,ADDRESS", value);
	list_push(&aliases, alias);
	return 0;
}

enum own_kind own_find(const struct target *target, struct addresses *found)
{
	found->count = 0;
	if (!has_namespace)
		return OWN_NOT;
	if (target->literal) {
		found->at[found->count++] = address_destination(&target->address);
		return address_is_loopback(found->at) ? OWN_MACHINE : OWN_NOT;
	}
	const bool machine = target_is_loopback(target) || target_is_beneath(target, "localhost") ||
			     strcasecmp(target->host, host()->name) == 0;

	list_foreach(alias, &aliases)
		if (text_equal(alias->name, target->host) && found->count < RESOLVE_ADDRESS_LIMIT)
			found->at[found->count++] = alias->address;
	if (!machine)
		return found->count ? OWN_ALIAS : OWN_NOT;
	for (size_t i = 0; i < COUNT(address_localhost) && found->count < RESOLVE_ADDRESS_LIMIT;
	     i++)
		found->at[found->count++] = address_localhost[i];
	return OWN_MACHINE;
}

void own_publish(uint16_t port)
{
	list_push(&published, port);
}

bool own_is_published(uint16_t port)
{
	list_foreach(each, &published)
		if (*each == port)
			return true;
	return false;
}
