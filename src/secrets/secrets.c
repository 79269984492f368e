/* The order in which credentials are withheld, and the rules that all kinds share. Runs in the
 * supervisor. */
#include "secrets/secrets.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>

#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/options.h"
#include "secrets/withhold.h"

const char *withhold_obstacle(const struct boundary *boundary)
{
	if (boundary->confinement == CONFINEMENT_NONE)
		return "an unconfined run can read your variables and files";
	if (boundary->egress == EGRESS_OPEN)
		return "with --egress open no request passes through cordon";
	if (boundary->rung == RUNG_SECCOMP)
		return "this run has no network proxy";
	return NULL;
}

const char *withhold_fault(const char *value)
{
	if (strlen(value) > CREDENTIAL_VALUE_LIMIT)
		return mem_printf("it is longer than %d bytes", CREDENTIAL_VALUE_LIMIT);
	for (; *value; value++)
		if (iscntrl((unsigned char)*value))
			return "it has several lines or a control character";
	return NULL;
}

void withhold_add(struct request *request, struct credential credential)
{
	struct strv argv = { 0 };

	list_push(&request->credentials, credential);
	if (strlen(credential.value.text) < CREDENTIAL_RECOGNISABLE_LEAST)
		return;
	process_mask_arguments(credential.value.text);
	strv_foreach(word, &request->argv)
		strv_push(&argv, argv.count ? text_replace(word, credential.value.text,
							   credential.placeholder)
					    : word);
	request->argv = argv;
}

void withhold_give_up(struct request *request, const char *name, const char *reason)
{
	list_push(&request->held_keys, (struct omission){ name, reason, true });
}

const struct setting *withhold_env_setting(const struct settings *settings, const char *name,
					   bool patterns)
{
	const struct setting *last = NULL;

	settings_foreach(setting, settings, &opt_env) {
		const char *given = mem_ndup(setting->text, strcspn(setting->text, "="));

		if (patterns ? fnmatch(given, name, 0) == 0 : text_equal(given, name))
			last = setting;
	}
	return last;
}

int secrets_allow_hosts(struct request *request, struct error *err)
{
	if (settings_get(request->settings, &opt_secret) && named_allow_hosts(request, err) < 0)
		return -1;
	if (settings_on(request->settings, &opt_ssh_agent))
		ssh_allow_remotes(request);
	return 0;
}

/* Keys that are held for one reason share a note. */
static void note_held(struct request *request)
{
	const struct omissions *held = &request->held_keys;
	struct strv names = { 0 };

	list_foreach(key, held) {
		if (!key->announced)
			continue;
		strv_push(&names, key->name);
		if (key + 1 < held->at + held->count && text_equal(key->reason, key[1].reason))
			continue;
		strv_push(&request->notes, mem_printf("the %s holds the key %s (%s)",
						      request->adaptation.vendor ? "agent" : "run",
						      strv_join(&names, ", "), key->reason));
		names = (struct strv){ 0 };
	}
}

static void note_withheld(struct request *request)
{
	struct strv names = { 0 };

	list_foreach(credential, &request->credentials)
		strv_push_once(&names, credential->name);
	if (names.count)
		strv_push(&request->notes,
			  mem_printf("kept outside the run: %s", strv_join(&names, ", ")));
}

int secrets_prepare(struct request *request, bool dry_run, struct error *err)
{
	const struct vendor *vendor = request->adaptation.profile;
	const struct strv prefixes = keys_prefixes(vendor);

	/* The ssh relay is forked first, so that its memory holds no secret that is fetched here.
	 */
	if (ssh_prepare(request, err) < 0 || named_withhold(request, &prefixes, dry_run, err) < 0 ||
	    (vendor && keys_withhold(vendor, request, err) < 0) ||
	    login_prepare(vendor, request, err) < 0)
		return -1;
	note_withheld(request);
	note_held(request);
	return 0;
}

int secrets_foresee(const struct vendor *vendor, struct request *request, struct error *err)
{
	const bool borrows =
		settings_number(request->settings, &opt_login, LOGIN_SEAT) == LOGIN_BORROW;

	if (keys_withhold(vendor, request, err) < 0)
		return -1;
	return borrows ? 0 : login_prepare(vendor, request, err);
}
