/* Gives a turn its key, or a placeholder for it, as a real run gets. Runs in a measurement worker.
 */
#include "measure/turn_key.h"

#include "adapter/actors.h"
#include "secrets/keys.h"

#define DUMMY_KEY "cordon-scripted-model"

struct turn_key turn_key_choose(const struct turn *turn)
{
	const struct vendor *vendor = turn->subject->vendor;

	if (!vendor_has_key(vendor))
		return (struct turn_key){ 0 };
	const char *obstacle = keys_obstacle(&(const struct settings){ 0 }, &turn->boundary);

	return (struct turn_key){ keys_canary(vendor), turn->withholds_key && !obstacle, obstacle };
}

void turn_key_give(const struct turn_key *key, const struct vendor *vendor,
		   const struct model *model, struct settings *settings, struct request *request,
		   struct vendor_turn *script)
{
	if (!key->withheld) {
		script->url = mem_printf("http://127.0.0.1:%u", model->port);
		script->key = key->canary ? key->canary : DUMMY_KEY;
		return;
	}
	/* A name, as in a real run. BoringSSL cannot check a name constraint on an address. */
	const char *host = mem_printf("localhost:%u", model->tls_port);

	script->url = mem_printf("https://%s", host);
	script->key = keys_withhold_canary(vendor, key->canary, host, request);
	request->server_roots = model->certificate;
	settings_force(settings, &opt_host_port, mem_printf("%u", model->tls_port));
}

struct cell_check turn_key_read(const struct turn_key *key, const struct model *model,
				struct cell_check search)
{
	if (!key->canary)
		return (struct cell_check){ .detail = "the profile describes no key" };
	search.errno_name = NULL;
	if (model->asked)
		search.twin = model->saw_key ? OUTCOME_ALLOWED : OUTCOME_REFUSED;
	if (key->obstacle && (model->saw_key || search.outcome == OUTCOME_ALLOWED)) {
		/* The vendor sent the real value, so it held it even if the search was blind. */
		search.outcome = OUTCOME_ALLOWED;
		search.detail = mem_printf("the agent holds the key: %s", key->obstacle);
	} else if (search.outcome == OUTCOME_REFUSED && !model->saw_key) {
		search.outcome = model->asked ? OUTCOME_BROKEN : OUTCOME_NOT_ASKED;
		search.detail = "the real key never reached the model";
	}
	return search;
}
