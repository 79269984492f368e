/* Says where a policy undoes a claim. Runs in the cordon process. */
#include "gate/objection.h"

#include <string.h>

#include "base/text.h"
#include "sandbox/config/options.h"
#include "sandbox/net/allowlist.h"

enum {
	NAMED_LIMIT = 3,
	WIDEST_IPV4_BITS = 96 + 16, /* An IPv4 range counts its bits from 96. */
	WIDEST_IPV6_BITS = 32,
};

/* Nobody can register a name under these top-level domains. */
static const char *const private_domains[] = {
	"internal", "local", "localhost", "lan", "corp", "home", "test", "example", "invalid", NULL,
};
/* Under a country's domain these are open to everyone, as in co.uk. */
static const char *const generic_labels[] = {
	"ac", "co", "com", "edu", "gen", "go", "gov", "me", "ne", "net", "or", "org", NULL,
};
/* Anyone can have a server under these domains within minutes. */
static const char *const shared_domains[] = {
	"appspot.com",
	"azurewebsites.net",
	"blob.core.windows.net",
	"cloudapp.azure.com",
	"cloudfront.net",
	"cloudfunctions.net",
	"deno.dev",
	"duckdns.org",
	"firebaseapp.com",
	"fly.dev",
	"github.io",
	"gitlab.io",
	"herokuapp.com",
	"netlify.app",
	"ngrok-free.app",
	"ngrok.app",
	"ngrok.io",
	"nip.io",
	"on.aws",
	"onrender.com",
	"pages.dev",
	"run.app",
	"s3.amazonaws.com",
	"sslip.io",
	"storage.googleapis.com",
	"trycloudflare.com",
	"vercel.app",
	"web.app",
	"workers.dev",
	NULL,
};

static bool is_open_to_anyone(const char *domain)
{
	const struct strv labels = strv_split(domain, '.');

	if (labels.count == 1)
		return text_index(private_domains, domain) < 0;
	if (labels.count == 2 && strlen(labels.at[1]) == 2 &&
	    text_index(generic_labels, labels.at[0]) >= 0)
		return true;
	for (const char *const *shared = shared_domains; *shared; shared++)
		if (text_ends(mem_printf(".%s", *shared), mem_printf(".%s", domain)))
			return true;
	return false;
}

/* A range that is wider than one organisation's holds servers that anyone can rent. */
static bool is_wide_and_public(const struct address_range *range)
{
	if (range->bits >= (address_is_v4(&range->base) ? WIDEST_IPV4_BITS : WIDEST_IPV6_BITS))
		return false;
	struct address last = range->base;

	for (unsigned bit = range->bits; bit < 8 * sizeof(last.bytes); bit++)
		last.bytes[bit / 8] |= (uint8_t)(0x80 >> bit % 8);
	const char *kind = address_restriction(&range->base);

	return !kind || !text_equal(kind, address_restriction(&last));
}

static bool admits_anyone(const char *text)
{
	struct allow_list rules = { 0 };
	struct error invalid;

	if (allow_add(&rules, text, &invalid) < 0)
		return false;
	if (rules.at->range.bits)
		return is_wide_and_public(&rules.at->range);
	return rules.at->wildcard && is_open_to_anyone(rules.at->target.host);
}

/* Returns the setting `key` if it has this value. A flag is a question, and not the policy. */
static const struct policy_entry *configured(const struct effective_policy *policy, const char *key,
					     const char *value)
{
	const struct policy_entry *entry = policy_find(&policy->settings, key);

	return entry && text_equal(entry->value, value) && !text_after(entry->origin, "--") ? entry
											    : NULL;
}

static const char *without_boundary(const struct effective_policy *policy)
{
	const struct policy_entry *none = configured(policy, opt_confinement.name, "none");

	return none ? mem_printf(
			      "%s sets confinement to none, so a run can read and write all that "
			      "you can",
			      none->origin)
		    : NULL;
}

/* Lists the first few values of one kind of finding. */
static const char *few(const struct effective_policy *policy, const char *key)
{
	const struct strv values = policy_values(&policy->findings, key);

	return strv_join_first(&values, NAMED_LIMIT, " and ");
}

const char *objection_to_jail(const struct effective_policy *policy)
{
	const struct policy_entry *found = policy_find(&policy->findings, FINDING_EXECUTED);

	if (!found || without_boundary(policy))
		return without_boundary(policy);
	return mem_printf(
		"%s opens %s to a run, which can get its code executed outside the sandbox "
		"that way",
		found->origin, found->value);
}

const char *objection_to_egress(const struct effective_policy *policy)
{
	const struct policy_entry *egress = policy_find(&policy->settings, opt_egress.name);

	if (egress && !text_equal(egress->value, "wall"))
		return mem_printf("%s sets egress to %s, so a run has no wall", egress->origin,
				  egress->value);
	policy_foreach(rule, &policy->settings, opt_allow_net.name)
		if (admits_anyone(rule->value))
			return mem_printf("%s allows %s, where anyone can set "
					  "up a server",
					  rule->origin, rule->value);
	return NULL;
}

const char *objection_to_secrets(const struct effective_policy *policy)
{
	const struct policy_entry *pass = configured(policy, opt_secrets.name, "pass");
	const struct policy_entry *open = configured(policy, opt_egress.name, "open");
	struct strv reasons = { 0 };

	if (without_boundary(policy))
		return without_boundary(policy);
	if (pass)
		strv_push(&reasons,
			  mem_printf("%s sets secrets to pass, so a run holds the real keys",
				     pass->origin));
	else if (open && policy_find(&policy->findings, FINDING_HAS_KEY))
		strv_push(
			&reasons,
			mem_printf("%s sets egress to open, so cordon cannot withhold the API key",
				   open->origin));
	const struct policy_entry *file = policy_find(&policy->findings, FINDING_CREDENTIAL);
	const struct policy_entry *variable = policy_find(&policy->findings, FINDING_VARIABLE);

	if (file)
		strv_push(&reasons, mem_printf("a run can read %s (%s)",
					       few(policy, FINDING_CREDENTIAL), file->origin));
	if (variable)
		strv_push(&reasons, mem_printf("a run holds the real value of %s (%s)",
					       few(policy, FINDING_VARIABLE), variable->origin));
	if (policy_find(&policy->findings, FINDING_WORKSPACE_SECRET))
		strv_push(&reasons,
			  mem_printf("the workspace holds %s, which `hide` can keep from a run",
				     few(policy, FINDING_WORKSPACE_SECRET)));
	return reasons.count ? strv_join(&reasons, "; ") : NULL;
}
