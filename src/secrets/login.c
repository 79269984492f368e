/*
 * Lends a run the user's login. The run gets a stand-in file, which is built from the profile and
 * from the few members that the profile names, so it cannot hold the refresh token. Runs in the
 * supervisor.
 */
#include "secrets/login.h"

#include <string.h>

#include "adapter/carry.h"
#include "adapter/detect.h"
#include "adapter/profile.h"
#include "adapter/settings.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"
#include "sandbox/config/secret.h"
#include "sandbox/home/carry.h"
#include "sandbox/net/target.h"
#include "secrets/placeholder.h"
#include "secrets/withhold.h"

/* The clients renew a token that has four minutes left, so this must be less than that. */
enum { RENEW_MARGIN_MS = 120000 };

/* Returns the member at a path such as "tokens/access_token", or NULL. `path` may be NULL. */
static json_t *member_at(json_t *tree, const char *path)
{
	const struct strv steps = strv_split(path, '/');

	strv_foreach(step, &steps)
		tree = json_object_get(tree, step);
	return steps.count ? tree : NULL;
}

/* Sets a member, and takes over `value`. */
static void set_member(json_t *tree, const char *path, json_t *value)
{
	const struct strv steps = strv_split(path, '/');

	for (size_t i = 0; i + 1 < steps.count; i++) {
		if (!json_object_get(tree, steps.at[i]))
			json_object_set_new(tree, steps.at[i], json_object());
		tree = json_object_get(tree, steps.at[i]);
	}
	json_object_set_new(tree, steps.at[steps.count - 1], value);
}

static const char *token_in(const struct node *borrow, json_t *tree)
{
	const char *token = json_string_value(member_at(tree, profile_text(borrow, "token")));

	return token && *token ? mem_dup(token) : NULL;
}

/* Returns when the token expires, in milliseconds since 1970, or 0 if nothing says. */
static int64_t expiry_of(const struct node *borrow, json_t *tree, const char *token)
{
	auto_json *claims = placeholder_jwt_claims(token);
	const json_t *stated = member_at(tree, profile_text(borrow, "expiry"));
	const double time = stated ? json_number_value(stated)
				   : json_number_value(json_object_get(claims, "exp")) * 1000;

	if (!json_is_number(stated) && !json_is_number(json_object_get(claims, "exp")))
		return 0;
	return time > 1e15 ? 0 : time < 1 ? 1 : (int64_t)time;
}

/* A token with little time left is used for half of it, or a short-lived one would never be. */
static int64_t renewal_time(int64_t expiry)
{
	const int64_t half = (expiry - clock_now_ms()) / 2;

	return half <= 0 ? expiry : expiry - (half < RENEW_MARGIN_MS ? half : RENEW_MARGIN_MS);
}

json_t *login_read(const struct login *login, struct credential_value *token, struct error *err)
{
	struct buf text = { 0 };
	const int found = carry_read(login->path, &login->agent_writable, &text, err);
	auto_json *tree = found > 0 ? vendor_settings_parse(buf_text(&text)) : NULL;

	if (found < 0)
		return NULL;
	token->text = token_in(login->borrow, tree);
	if (!token->text || withhold_fault(token->text)) {
		error_set(err, "%s %s; log in outside cordon, with `%s`", login->path,
			  found ? "holds no login" : "does not exist",
			  profile_text(login->borrow, "log_in"));
		return NULL;
	}
	token->renew_at = renewal_time(expiry_of(login->borrow, tree, token->text));
	return json_incref(tree);
}

static struct login locate(const struct vendor *vendor, const struct request *request)
{
	const struct node *borrow = node_get(vendor->profile, "borrow");
	const struct carrier carrier = carry_begin(vendor, request, NULL, NULL);

	return (struct login){ vendor, borrow,
			       carry_locate(&carrier, profile_text(borrow, "file")).path,
			       request->agent_writable };
}

bool login_can_be_borrowed(const struct vendor *vendor, const struct request *request)
{
	struct credential_value token;
	struct error ignored;

	if (!node_get(vendor->profile, "borrow"))
		return false;
	const struct login login = locate(vendor, request);
	auto_json *tree = login_read(&login, &token, &ignored);

	return tree != NULL;
}

/* Returns a token with the form of `real`. Of a JWT it keeps the claims that the profile names. */
static const char *imitate(const struct node *borrow, const char *real, const char *seed)
{
	const struct strv kept = profile_list(borrow, "claims");
	const char *prefix = profile_text(borrow, "prefix");
	auto_json *claims = placeholder_jwt_claims(real);
	auto_json *chosen = json_object();

	if (!claims)
		return placeholder_fixed(prefix ? prefix : "", seed);
	strv_foreach(name, &kept)
		if (json_object_get(claims, name))
			json_object_set(chosen, name, json_object_get(claims, name));
	return placeholder_jwt(chosen, seed);
}

/* Runs that share a seat share this file, so it holds nothing that differs between launches. */
static struct carried_file stand_in(const struct node *borrow, json_t *real,
				    const char *placeholder)
{
	const struct strv kept = profile_list(borrow, "keep");
	const struct strv imitated = profile_list(borrow, "imitate");
	auto_json *tree = json_loads(profile_text(borrow, "stand_in"), 0, NULL);
	struct carried_file file = { .path = profile_text(borrow, "file"), .displaces = true };

	strv_foreach(path, &kept)
		if (member_at(real, path))
			set_member(tree, path, json_incref(member_at(real, path)));
	strv_foreach(path, &imitated)
		if (json_is_string(member_at(real, path)))
			set_member(
				tree, path,
				json_text(imitate(borrow, json_string_value(member_at(real, path)),
						  path)));
	set_member(tree, profile_text(borrow, "token"), json_text(placeholder));
	buf_printf(&file.bytes, "%s\n", json_line(tree));
	return file;
}

/* Returns an https URL as HOST[:PORT][/PATH], with no final slash, or NULL for any other text. */
static const char *base_of(const char *url)
{
	const char *rest = text_after(secret_strip_urls(typed_trim(url)), "https://");
	struct target target;

	if (!rest || strpbrk(rest, "*?#") || target_parse(rest, strcspn(rest, "/"), &target))
		return NULL;
	return mem_ndup(rest, strlen(rest) - text_ends(rest, "/"));
}

/*
 * Returns the profile's paths, and the same beneath each base URL that the user chose. A
 * workspace's file can set such a variable too, but it has no say in where the user's login goes.
 */
static struct strv token_paths(const struct node *borrow, const struct request *request)
{
	const struct node *moves = node_get(borrow, "endpoints");
	const struct strv usual = profile_list(borrow, "paths");
	struct strv paths = { 0 };

	strv_extend(&paths, &usual);
	list_foreach(endpoint, &request->adaptation.endpoints) {
		const struct setting *env =
			withhold_env_setting(request->settings, endpoint->path, false);
		const char *base = base_of(endpoint->text);

		if (!moves || !base || (env && env->origin.kind == ORIGIN_WORKSPACE))
			continue;
		list_foreach(move, moves) {
			if (!text_equal(profile_text(move, "setting"), endpoint->path))
				continue;
			strv_foreach(path, &usual) {
				const char *rest = text_after(path, profile_text(move, "replaces"));

				if (rest)
					strv_push_once(&paths, mem_printf("%s%s", base, rest));
			}
		}
	}
	return paths;
}

static void add_credential(struct request *request, const struct login *login,
			   struct credential_value token, const char *placeholder)
{
	struct login *context = mem_alloc(sizeof(*context));
	struct credential credential = { .name = mem_printf("your %s login", login->vendor->name),
					 .placeholder = placeholder,
					 .value = token,
					 .paths = token_paths(login->borrow, request),
					 .renew = login_renew,
					 .context = context };

	*context = *login;
	strv_push(&credential.headers, "authorization");
	strv_foreach(path, &credential.paths)
		strv_push_once(&credential.hosts, mem_ndup(path, strcspn(path, "/")));
	withhold_add(request, credential);
}

static int borrow(const struct vendor *vendor, struct request *request, struct error *err)
{
	const struct login login = locate(vendor, request);
	const char *obstacle = withhold_obstacle(&request->boundary);
	struct credential_value token;

	if (!obstacle && carry_is_granted(request, login.path))
		obstacle = mem_printf("the run could read %s itself", login.path);
	if (obstacle)
		return error_refuse(
			err, REFUSAL_SECRET_UNPROTECTED,
			"your %s login cannot be kept outside the run: %s; change that, "
			"or use --login seat",
			vendor->name, obstacle);
	process_hide_memory();
	auto_json *real = login_read(&login, &token, err);

	if (!real)
		return error_prefix(err, "--login borrow");
	const char *placeholder = imitate(login.borrow, token.text, vendor->name);

	list_push(&request->adaptation.carried, stand_in(login.borrow, real, placeholder));
	add_credential(request, &login, token, placeholder);
	return 0;
}

/* A login that was made inside a run is a real one, which every run on that seat can read. */
static int check_seat(const struct vendor *vendor, struct request *request, struct error *err)
{
	const struct node *borrow = node_get(vendor->profile, "borrow");
	const struct setting *mode = settings_get(request->settings, &opt_secrets);
	const char *seat = detect_seat(vendor, request, err);

	if (!seat)
		return -1;
	const char *text =
		carry_own_text(seat, seat_records_path(seat), profile_text(borrow, "file"));
	auto_json *tree = text ? vendor_settings_parse(text) : NULL;

	if (!token_in(borrow, tree))
		return 0;
	if (mode && mode->number == SECRETS_WITHHOLD)
		return error_refuse(
			err, REFUSAL_SECRET_UNPROTECTED,
			"secrets is `withhold` (%s), and %s holds a login of its own in "
			"its home; use --login borrow, or another --seat",
			mode->origin.label, vendor->name);
	list_push(&request->held_keys,
		  (struct omission){ mem_printf("~/%s", profile_text(borrow, "file")),
				     "a login that was made inside a run" });
	return 0;
}

int login_prepare(const struct vendor *vendor, struct request *request, struct error *err)
{
	const struct setting *mode = settings_get(request->settings, &opt_login);
	const bool asked = mode && mode->number == LOGIN_BORROW;

	if (vendor && node_get(vendor->profile, "borrow"))
		return asked ? borrow(vendor, request, err) : check_seat(vendor, request, err);
	/* In a configuration file it is only a default, for the agents that have such a login. */
	if (!asked || !setting_is_flag(mode))
		return 0;
	return error_refuse(
		err, REFUSAL_RULE_UNENFORCEABLE,
		"cordon knows no login of %.200s that it could borrow; drop --login borrow",
		vendor ? vendor->name : *request->argv.at);
}
