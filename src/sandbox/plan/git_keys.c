/* Judges git's settings by an allow-list and for secrets, and writes them. Runs in `cordon`. */
#include "sandbox/plan/git_keys.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"
#include "sandbox/config/secret.h"

/* A run of this many letters and digits, with some of each, is taken for a token. */
enum { TOKEN_LENGTH = 20 };

/* Patterns for fnmatch(). The first that matches counts, and a key that none matches is dropped. */
static const struct {
	enum git_kind kind;
	const char *patterns;
} keys[] = {
	{ GIT_STRUCTURE, "include.path includeif.*.path core.worktree extensions.worktreeconfig" },
	{ GIT_TEXT, "user.name user.email author.name author.email committer.name committer.email "
		    "init.defaultbranch safe.directory trailer.*.key" },
	{ GIT_SIGNING_KEY, "user.signingkey" },
	{ GIT_HOOKS, "core.hookspath" },
	{ GIT_TEMPLATE, "init.templatedir" },
	{ GIT_FILE, "core.excludesfile core.attributesfile commit.template diff.orderfile "
		    "mailmap.file format.signaturefile gpg.ssh.allowedsignersfile "
		    "gpg.ssh.revocationfile fsck.skiplist *.fsck.skiplist http.sslcainfo "
		    "http.*.sslcainfo" },
	{ GIT_FILES, "blame.ignorerevsfile" },
	{ GIT_FILTER, "filter.*.clean filter.*.smudge filter.*.process" },
	{ GIT_DRIVER, "merge.*.driver hook.*.command trailer.*.cmd trailer.*.command "
		      "lfs.extension.*.clean lfs.extension.*.smudge" },
	{ GIT_COMMAND, "alias.* core.editor core.pager sequence.editor pager.* diff.external "
		       "diff.*.command diff.*.textconv difftool.*.cmd difftool.*.path "
		       "mergetool.*.cmd mergetool.*.path interactive.difffilter gpg.program "
		       "gpg.*.program gpg.ssh.defaultkeycommand lfs.customtransfer.*.path" },
	/* Credentials, and ways to the network or to files that a run does not have. */
	{ GIT_MISSED, "credential.*helper http.*extraheader http.*cookiefile http.*sslcert "
		      "http.*sslkey core.sshcommand core.gitproxy core.askpass lfs.storage" },
	/* These start services on the host, or only make git faster. */
	{ GIT_DROPPED, "core.fsmonitor* remote.*.proxy*" },
	{ GIT_PLAIN,
	  "core.autocrlf core.eol core.safecrlf core.checkroundtripencoding core.filemode "
	  "core.symlinks core.ignorecase core.precomposeunicode core.protecthfs core.protectntfs "
	  "core.whitespace core.commentchar core.commentstring core.quotepath core.abbrev "
	  "core.*compression core.bigfilethreshold core.sharedrepository core.logallrefupdates "
	  "core.trustctime core.checkstat core.ignorestat core.untrackedcache core.preloadindex "
	  "core.commitgraph core.multipackindex core.splitindex core.longpaths core.fsync* "
	  "core.packedgit* core.deltabasecachelimit core.notesref core.usereplacerefs "
	  "core.warnambiguousrefs user.useconfigonly filter.*.required gpg.format "
	  "gpg.mintrustlevel url.*.insteadof url.*.pushinsteadof http.postbuffer http.version "
	  "http.lowspeed* add.* advice.* am.* apply.* attr.* blame.* branch.* checkout.* clean.* "
	  "clone.* color.* column.* commit.* diff.* difftool.* feature.* fetch.* format.* fsck.* "
	  "gc.* grep.* help.* hook.* i18n.* index.* init.* interactive.* lfs.* log.* mailinfo.* "
	  "mailmap.* merge.* mergetool.* notes.* pack.* pretty.* protocol.* pull.* push.* rebase.* "
	  "receive.* remote.* remotes.* repack.* rerere.* revert.* safe.* stash.* status.* "
	  "submodule.* tag.* transfer.* versionsort.* worktree.* trailer.*" },
	{ GIT_MISSED, "core.* filter.* gpg.* user.*" },
};

static enum git_kind kind_of(const char *key)
{
	static struct strv patterns[COUNT(keys)];

	for (size_t i = 0; i < COUNT(keys); i++) {
		if (!patterns[i].count)
			patterns[i] = strv_split(keys[i].patterns, ' ');
		strv_foreach(pattern, &patterns[i])
			if (fnmatch(pattern, key, 0) == 0)
				return keys[i].kind;
	}
	return GIT_DROPPED;
}

struct strv git_command_words(const char *command)
{
	struct strv words = { 0 };

	while (command && *command) {
		const bool quoted = *command == '"' || *command == '\'';
		const char *start = command + quoted;
		const size_t length =
			strcspn(start, quoted ? mem_ndup(command, 1) : " \t\n\"';|&()<>!=`");

		if (length)
			strv_push(&words, mem_ndup(start, length));
		command = start + length;
		if (*command && (quoted || !strchr("\"'", *command)))
			command++;
	}
	return words;
}

/* "author" is everywhere in git, and must not be taken for "auth". */
static bool names_secret(const char *word)
{
	struct buf rest = { 0 };

	for (const char *at; (at = strcasestr(word, "author"));) {
		buf_add(&rest, word, (size_t)(at - word));
		word = at + strlen("author");
		if (tolower((unsigned char)*word) == 'i')
			return true;
	}
	buf_puts(&rest, word);
	return secret_name_suggests(buf_text(&rest));
}

static bool looks_secret(const char *text)
{
	const struct strv words = git_command_words(text);
	struct secret_scan scan = { 0 };

	strv_foreach(word, &words) {
		const bool path = (*word == '/' || *word == '~') && !strchr(word, ' ');
		const bool password = secret_password_in(&scan, word) ||
				      (strpbrk(word, "-_") && secret_names_password(word));

		if (!path &&
		    (password || names_secret(word) || secret_has_mixed_run(word, TOKEN_LENGTH) ||
		     text_after(word, "pass:")))
			return true;
		if (strchr(word, ' ') && looks_secret(word))
			return true;
	}
	return false;
}

/* A subsection is free text, so a setting that is left out is named without it. */
static void leave_out(struct git_setting *setting, enum git_kind kind)
{
	const char *first = strchr(setting->key, '.'), *last = strrchr(setting->key, '.');

	if (first != last)
		setting->key =
			mem_printf("%.*s.*%s", (int)(first - setting->key), setting->key, last);
	setting->kind = kind;
	setting->value = NULL;
}

void git_setting_screen(struct git_setting *setting)
{
	const char *key = secret_strip_urls(setting->key);
	const char *value = setting->value ? secret_strip_urls(setting->value) : NULL;
	const char *name = strrchr(key, '.');

	if (!text_equal(key, setting->key) || (value && !text_equal(value, setting->value)))
		setting->redaction = GIT_NO_PASSWORD;
	setting->key = key;
	setting->value = value;
	setting->kind = name ? kind_of(key) : GIT_DROPPED;
	if (!name || setting->kind <= GIT_MISSED) {
		leave_out(setting, setting->kind);
		return;
	}
	if (setting->kind < GIT_PLAIN || setting->kind > GIT_FILTER)
		return;
	const bool secret_key = (strpbrk(key, ":/") && looks_secret(key)) ||
				(setting->kind == GIT_PLAIN && names_secret(name));

	if (!secret_key && !looks_secret(value))
		return;
	setting->redaction = GIT_NO_VALUE;
	if (secret_key || setting->kind < GIT_DRIVER)
		leave_out(setting, GIT_MISSED);
	else
		setting->value = "false";
}

bool git_setting_is_on(const struct git_setting *setting)
{
	static const char *const off[] = { "", "0", "false", "no", "off" };

	for (size_t i = 0; setting && setting->value && i < COUNT(off); i++)
		if (strcasecmp(setting->value, off[i]) == 0)
			return false;
	return setting != NULL;
}

static void put_quoted(struct buf *out, const char *text, size_t length)
{
	buf_puts(out, "\"");
	for (size_t i = 0; i < length; i++)
		buf_printf(out, "%s%c", strchr("\"\\\n", text[i]) ? "\\" : "",
			   text[i] == '\n' ? 'n' : text[i]);
	buf_puts(out, "\"");
}

void git_setting_write(struct buf *out, const char *key, const char *value)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	if (!first)
		return;
	buf_printf(out, "[%.*s", (int)(first - key), key);
	if (first != last) {
		buf_puts(out, " ");
		put_quoted(out, first + 1, (size_t)(last - first - 1));
	}
	buf_printf(out, "]\n\t%s%s", last + 1, value ? " = " : "");
	if (value)
		put_quoted(out, value, strlen(value));
	buf_puts(out, "\n");
}
