/* Reads and writes setup.yaml and cordon's own shims. Runs in the `cordon` process. */
#include "setup/saved.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"
#include "sandbox/config/shims.h"

#define HEADING                                                                        \
	"# `cordon setup` writes this file, and `cordon setup --remove` removes it.\n" \
	"# Put your own settings in config.yaml, which is read after it.\n"
#define SHIM_MARK "# `cordon setup` wrote this script for "

enum { LOCK_WAIT_MS = 60000 };

static const struct {
	const struct opt *opt;
	const char *key;
} keys[] = { { &opt_read, "read" },
	     { &opt_allow_net, "allow_net" },
	     { &opt_host_port, "host_port" },
	     { &opt_secret, "secret" },
	     { &opt_login, "login" } };

static int foreign(const struct node *node, struct error *err)
{
	return node_error(node, err, "`cordon setup` did not write this; move it to config.yaml");
}

static json_t *node_json(const struct node *node)
{
	if (node->text)
		return json_text(node->text);
	json_t *value = node->kind == NODE_MAP ? json_object() : json_array();

	list_foreach(child, node)
		if (node->kind == NODE_MAP)
			json_object_set_new(value, child->key, node_json(child));
		else
			json_array_append_new(value, node_json(child));
	return value;
}

/* A secret is held as the JSON of its entry. */
static int load_value(const struct node *section, const struct opt *opt, const struct node *value,
		      struct settings *grants, struct error *err)
{
	auto_json *entry = node_json(value);

	if (value->kind != (opt == &opt_secret ? NODE_MAP : NODE_TEXT))
		return foreign(value, err);
	list_push(grants, (struct setting){ .opt = opt,
					    .text = value->text ? value->text : json_line(entry),
					    .section = section->key });
	return 0;
}

static int load_section(const struct node *section, struct settings *grants, struct error *err)
{
	list_foreach(member, section) {
		size_t i = 0;

		while (i < COUNT(keys) && !text_equal(keys[i].key, member->key))
			i++;
		if (i == COUNT(keys) || (member->kind == NODE_TEXT) == keys[i].opt->many ||
		    !section->key)
			return foreign(member, err);
		if (member->text && load_value(section, keys[i].opt, member, grants, err) < 0)
			return -1;
		list_foreach(value, member)
			if (load_value(section, keys[i].opt, value, grants, err) < 0)
				return -1;
	}
	return 0;
}

/* Fails for anything that store() would lose. */
static int load(struct settings *grants, struct error *err)
{
	struct buf text = { 0 };

	if (file_read(config_setup_file(), DOCUMENT_SIZE_LIMIT, &text, err) < 0)
		return err->errnum == ENOENT ? 0 : -1;
	const struct node *root = document_parse(config_setup_file(), &text, err);

	if (!root)
		return -1;
	list_foreach(member, root) {
		if (!text_equal(member->key, "vendors"))
			return foreign(member, err);
		list_foreach(section, member)
			if (load_section(section, grants, err) < 0)
				return -1;
	}
	return 0;
}

/* A JSON array of strings is also a YAML list. */
static void write_section(struct buf *out, const char *vendor, const struct settings *grants)
{
	buf_printf(out, "  %s:\n", vendor);
	for (size_t i = 0; i < COUNT(keys); i++) {
		struct strv values = { 0 };

		list_foreach(grant, grants)
			if (grant->opt == keys[i].opt && text_equal(grant->section, vendor))
				strv_push_once(&values, grant->text);
		auto_json *list = json_texts(&values);

		if (!values.count)
			continue;
		if (keys[i].opt == &opt_secret)
			buf_printf(out, "    secret:\n      - %s\n",
				   strv_join(&values, "\n      - "));
		else
			buf_printf(out, "    %s: %s\n", keys[i].key,
				   keys[i].opt->many ? json_line(list) : *values.at);
	}
}

/* Writes the grants of every vendor but `except`, which may be NULL. */
static int store(const struct settings *grants, const char *except, struct error *err)
{
	const char *file = config_setup_file();
	struct strv vendors = { 0 };
	struct buf out = { 0 };

	list_foreach(grant, grants)
		if (!text_equal(grant->section, except))
			strv_push_once(&vendors, grant->section);
	if (!vendors.count) {
		if (unlink(file) < 0)
			return errno == ENOENT ? 0 : error_sys(err, "unlink", file);
		(void)rmdir(dirs()->config);
		return 0;
	}
	buf_puts(&out, HEADING "vendors:\n");
	strv_foreach(vendor, &vendors)
		write_section(&out, vendor, grants);
	/* A file that cordon could not read back would stop every run. */
	if (!document_parse(file, &out, err) || file_make_directories(dirs()->config, err) < 0)
		return -1;
	return file_replace(file, out.data, out.length, 0600, err);
}

static int lock(struct error *err)
{
	const char *locks = dirs_state("locks", err);

	return locks ? file_lock(path_join(locks, "setup"), LOCK_WAIT_MS, err) : -1;
}

int saved_add_grants(const char *vendor, const struct settings *grants, struct error *err)
{
	auto_close int held = lock(err);
	struct settings all = { 0 };

	if (held < 0 || load(&all, err) < 0)
		return -1;
	list_foreach(grant, grants)
		list_push(&all, (struct setting){ .opt = grant->opt,
						  .text = grant->text,
						  .section = vendor });
	return store(&all, NULL, err);
}

const char *saved_shim_path(const struct vendor *vendor)
{
	return path_join(shims_directory(), vendor->command);
}

/* Prefers the spelling on PATH, which is often a link that outlives an upgrade. */
static const char *own_program(void)
{
	struct error ignored;
	const char *found = custody_find("cordon", NULL, &ignored);

	return found && text_equal(path_resolve(found, NULL), dirs()->self) ? found : dirs()->self;
}

static const char *shim_text(const struct vendor *vendor)
{
	const struct vendor *usual = NULL;
	struct error ignored;
	const bool recognised = vendor_recognise(vendor->command, "/", &usual, &ignored) == 0 &&
				usual && text_equal(usual->name, vendor->name);

	return mem_printf("#!/bin/sh\n" SHIM_MARK "%s\nexec %s run%s -- %s \"$@\"\n", vendor->name,
			  text_quote(own_program()),
			  recognised ? "" : mem_printf(" --vendor %s", vendor->name),
			  text_quote(vendor->command));
}

/* Returns the vendor for which `cordon setup` wrote the file at `path`, or NULL. */
static const char *owner_of(const char *path)
{
	const char *script = file_script(path), *mark = script ? strstr(script, SHIM_MARK) : NULL;
	const char *name = mark ? mark + strlen(SHIM_MARK) : NULL;

	return name ? text_first_line(name) : NULL;
}

bool saved_has_shim(const struct vendor *vendor)
{
	const char *path = saved_shim_path(vendor), *text = file_text(path);

	return text && text_equal(mem_printf("%s\n", text), shim_text(vendor)) &&
	       access(path, X_OK) == 0;
}

int saved_add_shim(const struct vendor *vendor, struct error *err)
{
	const char *path = saved_shim_path(vendor), *text = shim_text(vendor);
	struct stat status;

	if (lstat(path, &status) == 0 && !owner_of(path))
		return error_set(err, "`cordon setup` did not write %s; move it away first", path);
	if (file_make_directories(shims_directory(), err) < 0 ||
	    file_replace(path, text, strlen(text), 0700, err) < 0)
		return dirs_unwritable(err);
	return 0;
}

int saved_vendors(struct strv *vendors, struct error *err)
{
	struct settings grants = { 0 };
	struct strv names = { 0 };

	if (load(&grants, err) < 0 || file_list_checked(shims_directory(), &names, err) < 0)
		return -1;
	list_foreach(grant, &grants)
		strv_push_once(vendors, grant->section);
	strv_foreach(name, &names) {
		const char *owner = owner_of(path_join(shims_directory(), name));

		if (owner)
			strv_push_once(vendors, owner);
	}
	strv_sort(vendors);
	return 0;
}

int saved_remove(const char *vendor, struct error *err)
{
	auto_close int held = lock(err);
	const struct strv names = file_list(shims_directory());
	struct settings grants = { 0 };

	if (held < 0 || load(&grants, err) < 0 || store(&grants, vendor, err) < 0)
		return -1;
	strv_foreach(name, &names) {
		const char *path = path_join(shims_directory(), name);

		if (text_equal(owner_of(path), vendor) && unlink(path) < 0)
			return error_sys(err, "unlink", path);
	}
	(void)rmdir(shims_directory());
	return 0;
}
