/* Parses `audit:`, and applies its retention, in the cordon process. */
#include "sandbox/config/audit_section.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <strings.h>

#include "base/dirs.h"
#include "base/file.h"
#include "base/number.h"
#include "base/typed.h"
#include "sandbox/config/files.h"
#include "sandbox/config/settings.h"
#include "sandbox/journal/audit.h"
#include "sandbox/journal/retention.h"

static int read_syslog(const struct node *node, bool *on, struct error *err)
{
	static const struct opt opt = { .name = "syslog", .kind = OPT_SWITCH };
	struct settings parsed = { 0 };

	if (!node || node->kind == NODE_EMPTY)
		return 0;
	if (!node->text ||
	    settings_add(&parsed, &opt, node->text, "/", origin_cordon("audit"), err) < 0)
		return node_error(node, err, "audit.syslog takes true or false");
	*on = settings_on(&parsed, &opt);
	return 0;
}

/* "400" would be seconds and "6m" minutes, and either slip would remove every journal. */
static bool has_clear_unit(const char *text)
{
	const char *end = text + strlen(text), *unit = end;

	while (unit > text && isalpha((unsigned char)unit[-1]))
		unit--;
	return unit < end && strcasecmp(unit, "m") != 0;
}

static int read_keep(const struct node *node, int64_t *keep_ms, struct error *err)
{
	if (!node || node->kind == NODE_EMPTY)
		return 0;
	const char *text = node->text ? typed_trim(node->text) : "";

	if (strcasecmp(text, "forever") == 0)
		*keep_ms = PERIOD_LIMIT_MS;
	else if (!has_clear_unit(text) || !number_parse_period(text, keep_ms))
		return node_error(node, err,
				  "audit.keep takes a time of up to 100 years with its unit, such "
				  "as 400d, 26w, 7y or 30min, or forever");
	return 0;
}

int audit_section_add(const struct node *section, enum origin_kind kind, struct error *err)
{
	struct audit audit = { 0 };

	if (!section)
		return 0;
	if (kind == ORIGIN_WORKSPACE)
		return node_error(section, err,
				  "a workspace's file cannot have `audit:`; move it to your own "
				  "config.yaml");
	if (node_check_keys(section, (const char *const[]){ "syslog", "keep", NULL }, err) < 0 ||
	    read_syslog(node_get(section, "syslog"), &audit.syslog, err) < 0 ||
	    read_keep(node_get(section, "keep"), &audit.keep_ms, err) < 0)
		return -1;
	audit_raise(audit);
	return 0;
}

int config_load_audit(struct error *err)
{
	const struct strv own = config_user_files();
	struct strv files = { 0 };

	strv_add(&files, DIRS_SYSTEM_CONFIG "/config.yaml", DIRS_SYSTEM_CONFIG "/config.yml", NULL);
	strv_extend(&files, &own);
	strv_foreach(file, &files) {
		struct buf text = { 0 };
		struct stat status;

		if (lstat(file, &status) < 0 && errno_means_absent(errno))
			continue;
		const struct node *root = file_read(file, DOCUMENT_SIZE_LIMIT, &text, err) < 0
						  ? NULL
						  : document_parse(file, &text, err);

		if (!root || audit_section_add(node_get(root, "audit"), ORIGIN_USER, err) < 0)
			return -1;
	}
	return 0;
}

/* Nothing is removed while a file that may set `audit.keep` cannot be read. */
void config_prune_journals(void)
{
	struct error ignored;

	if (!retention_is_due() || config_load_audit(&ignored) < 0)
		return;
	const struct strv expired = retention_expired();

	retention_remove(&expired, &ignored);
}
