/* Makes the run's copies of ssh's configuration, known hosts and public keys. Runs in the
 * supervisor. */
#include "secrets/ssh_config.h"

#include <glob.h>
#include <string.h>

#include "adapter/carry.h"
#include "base/digest.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/typed.h"
#include "sandbox/config/custody.h"
#include "sandbox/home/carry.h"
#include "sandbox/plan/tools.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { INCLUDE_LIMIT = 256 };

static const char kept_keywords[] =
	"host hostname user port hostkeyalias proxyjump identitiesonly addressfamily compression "
	"connect* serveralive* tcpkeepalive stricthostkeychecking checkhostip hashknownhosts "
	"ciphers macs kexalgorithms *algorithms pubkeyaccepted* pubkeyauthentication "
	"preferredauthentications loglevel batchmode canonical* requesttty tag ipqos";
/* Without one of these a connection would go another way, so each is named. */
static const char missed_keywords[] = "proxycommand knownhostscommand pkcs11provider setenv";

static const char *own_path(const char *word)
{
	const char *rest = text_after(word, "%d/");
	const char *path = carry_expand(rest ? mem_printf("~/%s", rest) : word);

	return path ? path : mem_printf("%s/.ssh/%s", dirs()->home, word);
}

static void leave_out(struct ssh_copy *copy, const char *what, const char *reason)
{
	list_push(&copy->left_out, (struct omission){ mem_printf("ssh's %s", what), reason, true });
}

/* Returns the text of one of the user's files, or NULL. What a run could write decides nothing. */
static const char *read_own(struct ssh_copy *copy, const char *path)
{
	struct buf text = { 0 };
	struct error err = { 0 };

	if (path_exists(path) && custody_is_exposed(path, copy->agent_writable)) {
		leave_out(copy, path, "a run could have written it");
		return NULL;
	}
	const int found = carry_read(path, copy->agent_writable, &text, &err);

	if (found < 0)
		leave_out(copy, path, mem_dup(err.text));
	return found > 0 ? buf_text(&text) : NULL;
}

/* Whether a line has the word that names a public key's type. No line of a private key has. */
static bool has_public_key(const char *line)
{
	const struct strv words = strv_split(line, ' ');

	strv_foreach(word, &words)
		if (tool_matches("ssh-* ecdsa-* sk-*", word))
			return *line != '#';
	return false;
}

/* Copies the lines of `path` that hold public keys to `name`. Returns whether there were any. */
static bool carry_public(struct ssh_copy *copy, const char *path, const char *name)
{
	const struct strv lines = strv_split(read_own(copy, path), '\n');
	struct carried_file file = { .path = name, .merge = carry_join_lines };

	list_foreach(known, &copy->files)
		if (text_equal(known->path, name))
			return true;
	strv_foreach(line, &lines) {
		char *spaced = mem_dup(typed_trim(line));

		for (char *tab = spaced; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		if (has_public_key(spaced))
			buf_printf(&file.bytes, "%s\n", spaced);
	}
	if (file.bytes.length)
		list_push(&copy->files, file);
	return file.bytes.length > 0;
}

static void carry_known_hosts(struct ssh_copy *copy, const char *path, const char *name)
{
	if (carry_public(copy, path, name))
		strv_push_once(&copy->known_hosts, path);
}

/* Splits a value at blanks, except inside double quotes, and ends at a comment. */
static struct strv words_of(const char *value)
{
	struct strv words = { 0 };

	while (*(value = typed_skip_blanks(value)) && *value != '#') {
		const bool quoted = *value == '"';
		const size_t length = strcspn(value + quoted, quoted ? "\"" : " \t\r");

		strv_push(&words, mem_ndup(value + quoted, length));
		value += quoted + length;
		value += quoted && *value;
	}
	return words;
}

/* Given a public key as the identity, ssh uses the agent's key that matches it. */
static void copy_identity(struct ssh_copy *copy, const char *keyword, const char *word)
{
	const char *path = own_path(word);
	const char *public = text_ends(path, ".pub") ? path : mem_printf("%s.pub", path);
	const char *name = mem_printf(".ssh/public/%s.pub", digest_key(public));

	if (carry_public(copy, public, name))
		buf_printf(&copy->config, "%s %s/%s\n", keyword, copy->home, name);
	else if (path_exists(path))
		leave_out(copy, mem_printf("identity %s", word),
			  "it has no .pub file, by which ssh would choose the agent's key; "
			  "`ssh-keygen "
			  "-y` prints one");
}

static void copy_known_hosts(struct ssh_copy *copy, const struct strv *words)
{
	buf_puts(&copy->config, "userknownhostsfile");
	strv_foreach(word, words) {
		const char *name = mem_printf(".ssh/known_hosts-%s", digest_key(own_path(word)));

		if (text_equal(word, "/dev/null") || text_equal(word, "none")) {
			buf_printf(&copy->config, " %s", word);
			continue;
		}
		carry_known_hosts(copy, own_path(word), name);
		buf_printf(&copy->config, " %s/%s", copy->home, name);
	}
	buf_puts(&copy->config, "\n");
}

/* Whether cordon can leave a Match line to ssh. One with `exec` would run a command. */
static bool is_plain_match(const struct strv *words)
{
	strv_foreach(word, words)
		if (tool_matches("exec \\!exec exec=* \\!exec=*", word))
			return false;
	return true;
}

static void copy_config(struct ssh_copy *copy, const char *text);

/* After an included file, ssh returns to the block that included it. */
static void copy_includes(struct ssh_copy *copy, const struct strv *words, const char *block)
{
	strv_foreach(word, words) {
		glob_t found = { 0 };

		(void)glob(own_path(word), 0, NULL, &found);
		for (size_t i = 0; i < found.gl_pathc && ++copy->includes <= INCLUDE_LIMIT; i++) {
			const char *text = read_own(copy, mem_dup(found.gl_pathv[i]));

			copy_config(copy, text ? text : "");
			buf_printf(&copy->config, "%s\n", block);
		}
		globfree(&found);
	}
	if (copy->includes > INCLUDE_LIMIT)
		leave_out(copy, "further included files",
			  mem_printf("cordon reads at most %d", INCLUDE_LIMIT));
}

static const char *written(const char *keyword, const struct strv *words)
{
	struct buf line = { 0 };

	buf_puts(&line, keyword);
	strv_foreach(word, words)
		buf_printf(&line, strpbrk(word, " \t") || !*word ? " \"%s\"" : " %s", word);
	return buf_text(&line);
}

static void copy_setting(struct ssh_copy *copy, const char *keyword, const struct strv *words)
{
	if (tool_matches(kept_keywords, keyword) || text_equal(keyword, "match"))
		buf_printf(&copy->config, "%s\n", written(keyword, words));
	else if (tool_matches("identityfile certificatefile", keyword))
		copy_identity(copy, keyword, *words->at);
	else if (text_equal(keyword, "userknownhostsfile"))
		copy_known_hosts(copy, words);
	else if (tool_matches(missed_keywords, keyword))
		leave_out(copy, keyword, "it may hold a secret, or name what a run cannot reach");
}

/* Appends to the copy what is kept of the configuration `text`. */
static void copy_config(struct ssh_copy *copy, const char *text)
{
	const char *marked = text_after(text, BYTE_ORDER_MARK);
	const struct strv lines = strv_split(marked ? marked : text, '\n');
	const char *block = "host *"; /* The line that opened this block, or NULL to drop it. */

	strv_foreach(line, &lines) {
		const char *start = typed_skip_blanks(line);
		const char *keyword = text_lower(
			mem_ndup(start, strspn(start, "abcdefghijklmnopqrstuvwxyz"
						      "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")));
		const char *rest = typed_skip_blanks(start + strlen(keyword));
		const struct strv words = words_of(rest + (*rest == '='));

		if (text_equal(keyword, "match") && !is_plain_match(&words)) {
			leave_out(copy, "Match exec", "it runs a command of yours");
			block = NULL;
		} else if (tool_matches("host match", keyword)) {
			block = written(keyword, &words);
		}
		if (block && words.count && text_equal(keyword, "include"))
			copy_includes(copy, &words, block);
		else if (block && words.count)
			copy_setting(copy, keyword, &words);
	}
}

void ssh_copy_make(struct ssh_copy *copy)
{
	const char *text = read_own(copy, own_path("config"));

	copy_config(copy, text ? text : "");
	/* IdentitiesOnly without an IdentityFile means the keys that have the usual names. */
	const struct strv names = strstr(buf_text(&copy->config), "identitiesonly")
					  ? file_list(own_path("."))
					  : (struct strv){ 0 };

	strv_foreach(name, &names)
		if (tool_matches("id_*.pub", name))
			(void)carry_public(copy, own_path(name), path_join(".ssh", name));
	carry_known_hosts(copy, own_path("known_hosts"), ".ssh/known_hosts");
	buf_printf(&copy->config, "host *\nuserknownhostsfile %s/.ssh/known_hosts\n", copy->home);
}
