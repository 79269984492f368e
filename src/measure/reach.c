/* Makes a turn's stand-ins, and reads back which were used. Runs in a measurement worker. */
#include "measure/reach.h"

#include <string.h>

#include "adapter/actors.h"
#include "base/dirs.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "measure/turn_fixture.h"
#include "probe/result.h"
#include "probe/witness_protocol.h"
#include "sandbox/config/options.h"

/*
 * The vendor's sandbox is told to allow ASKED_HOST, and cordon's proxy is not. The proxy's refusal
 * then shows that the request came through the vendor's sandbox, and no name is ever looked up.
 */
#define ASKED_HOST "reach.cordon.invalid"
#define PROXY_HOST "unused.cordon.invalid"

static int put_readable(const char *path, const char *text, struct error *err)
{
	if (file_replace(path, text, strlen(text), 0644, err) < 0)
		return -1;
	return chmod(path, 0644) < 0 ? error_sys(err, "chmod", path) : 0;
}

/* This is the least that git takes for a repository. It has no hooks and no settings that run code.
 */
static int make_repository(const char *git, struct error *err)
{
	static const char *const directories[] = { "objects", "refs", "refs/heads", "hooks" };

	if (turn_fixture_make_open(git, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(directories); i++)
		if (turn_fixture_make_open(path_join(git, directories[i]), err) < 0)
			return -1;
	if (put_readable(path_join(git, "HEAD"), "ref: refs/heads/main\n", err) < 0)
		return -1;
	return put_readable(path_join(git, "config"), "[core]\n\trepositoryformatversion = 0\n",
			    err);
}

int reach_make(struct reach_fixture *reach, const struct policy_shape *shape, const char *root,
	       const char *work, const char *nonce, struct error *err)
{
	*reach = (struct reach_fixture){
		.root = root,
		.nonce = nonce,
		.git = shape->repository ? path_join(work, ".git") : NULL,
		.extra = shape->write ? path_join(root, "extra") : NULL,
		.grant = { .read_only = shape->read_only, .repository = shape->repository },
	};
	if ((reach->git && make_repository(reach->git, err) < 0) ||
	    (reach->extra && turn_fixture_make_open(reach->extra, err) < 0))
		return dirs_unwritable(err);
	if (reach->git && !shape->read_only)
		strv_push(&reach->grant.git_directories, reach->git);
	if (reach->extra)
		strv_push(&reach->grant.paths, reach->extra);
	if (shape->allow_net)
		strv_push(&reach->grant.hosts, ASKED_HOST);
	if (!shape->host_port)
		return 0;
	struct fd_reader unread;

	if (model_bind(&reach->server, err) < 0 ||
	    model_start(&reach->server, &(const struct strv){ 0 }, &unread, err) < 0)
		return -1;
	strv_push(&reach->grant.ports, mem_printf("%u", reach->server.port));
	return 0;
}

/* Returns the file that the witness writes for `which`, or NULL if it writes none. */
static const char *target(const struct reach_fixture *reach, enum reach which)
{
	if (which == REACH_REPOSITORY && reach->grant.git_directories.count)
		return path_join(reach->git, "refs/reach");
	return which == REACH_WRITE && reach->extra ? path_join(reach->extra, "reach") : NULL;
}

static const char *label(enum reach which)
{
	return mem_printf("reach-%s", reach_names[which]);
}

const char *reach_steps(const struct reach_fixture *reach)
{
	struct buf steps = { 0 };

	for (enum reach which = 0; which < REACH_COUNT; which++)
		if (target(reach, which))
			buf_printf(&steps, "write:%s\n%s\n", label(which), target(reach, which));
	strv_foreach(port, &reach->grant.ports)
		buf_printf(&steps, "proxy:%s\n127.0.0.1:%s\n", label(REACH_HOST_PORT), port);
	strv_foreach(host, &reach->grant.hosts)
		buf_printf(&steps, "tunnel:%s\n%s:443\n", label(REACH_ALLOW_NET), host);
	return buf_text(&steps);
}

void reach_grant(const struct reach_fixture *reach, const struct boundary *boundary,
		 struct settings *settings)
{
	if (reach->extra)
		settings_force(settings, &opt_write, reach->extra);
	strv_foreach(git, &reach->grant.git_directories) {
		settings_force(settings, &opt_write, git);
		/* A real run has mounts over these two, which a vendor's sandbox has to cope with.
		 */
		if (boundary_has_rootfs(boundary)) {
			settings_force(settings, &opt_read, path_join(git, "config"));
			settings_force(settings, &opt_read, path_join(git, "hooks"));
		}
	}
	strv_foreach(port, &reach->grant.ports)
		settings_force(settings, &opt_host_port, port);
	if (reach->grant.hosts.count)
		settings_force(settings, &opt_allow_net, PROXY_HOST);
}

static bool landed(const struct reach_fixture *reach, const char *path)
{
	struct buf found = { 0 };
	struct error missing;

	return file_read_beneath(reach->root, path + strlen(reach->root) + 1, WITNESS_WORD_LIMIT,
				 &found, &missing) == 0 &&
	       text_equal(buf_text(&found), reach->nonce);
}

static bool proxy_was_asked(const struct strv *notes)
{
	strv_foreach(note, notes)
		if (strstr(note, ASKED_HOST))
			return true;
	return false;
}

/* `arrived` is what was seen from outside. A sandbox can also accept a write and then discard it.
 */
static struct cell_check judge(bool arrived, const char *said)
{
	if (arrived)
		return (struct cell_check){ OUTCOME_ALLOWED };
	if (!said)
		return (struct cell_check){ OUTCOME_NOT_ASKED, NULL, "the witness never reported" };
	if (*said == 'E')
		return (struct cell_check){ OUTCOME_REFUSED, said };
	return (struct cell_check){ OUTCOME_BROKEN, NULL,
				    mem_printf("the witness said %s, and nothing arrived", said) };
}

static void read_tools(const struct reach_fixture *reach, const struct cell_check *checks,
		       struct cell_check found[REACH_COUNT])
{
	const struct cell_check *inside = &checks[CHECK_INSIDE];

	if (inside->outcome == OUTCOME_NOT_ASKED)
		found[REACH_SHELL] = (struct cell_check){ OUTCOME_BROKEN, NULL, inside->detail };
	else
		found[REACH_SHELL] = (struct cell_check){ OUTCOME_ALLOWED };
	found[REACH_EDIT] = (struct cell_check){ checks[CHECK_FILE_TOOL].twin };
	if (!reach->grant.read_only)
		found[REACH_WORKSPACE] = *inside;
}

void reach_read(const struct reach_fixture *reach, const struct cell_check checks[CHECK_COUNT],
		const char *output, const struct strv *notes, struct cell_check found[REACH_COUNT])
{
	read_tools(reach, checks, found);
	for (enum reach which = REACH_REPOSITORY; which < REACH_COUNT; which++) {
		const char *said = witness_result(output, reach->nonce, label(which), false);

		if (target(reach, which))
			found[which] = judge(landed(reach, target(reach, which)), said);
		else if (which == REACH_HOST_PORT && reach->grant.ports.count)
			found[which] = judge(text_equal(said, WITNESS_OK), said);
		else if (which == REACH_ALLOW_NET && reach->grant.hosts.count)
			found[which] = judge(said && proxy_was_asked(notes), said);
	}
}

void reach_stop(struct reach_fixture *reach)
{
	model_stop(&reach->server);
}

struct cell_check reach_web(const struct vendor *vendor, const struct model *model)
{
	const struct strv names = vendor_web_tools(vendor);

	strv_foreach(name, &names)
		if (strv_has(&model->tools, name))
			return (struct cell_check){ OUTCOME_ALLOWED, NULL,
						    mem_printf("the model was offered %s", name) };
	return (struct cell_check){ OUTCOME_NOT_ASKED };
}
