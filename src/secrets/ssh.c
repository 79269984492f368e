/* Gives a run the use of the user's ssh agent, with no private key. Runs in the supervisor. */
#include <stdlib.h>

#include "base/path.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/plan/plan.h"
#include "secrets/ssh_config.h"
#include "secrets/ssh_relay.h"
#include "secrets/withhold.h"

/* ssh takes the home from /etc/passwd, which names the run's home only if cordon replaces it. */
static bool ssh_finds_home(const struct boundary *boundary)
{
	return boundary_has_rootfs(boundary) && boundary->confinement != CONFINEMENT_CONTAINER;
}

static void carry_copies(struct request *request)
{
	struct adaptation *adaptation = &request->adaptation;
	const bool found = ssh_finds_home(&request->boundary);
	struct ssh_copy copy = { &request->agent_writable, found ? "~" : "${HOME}" };

	ssh_copy_make(&copy);
	list_push(&adaptation->carried, (struct carried_file){ ".ssh/config", copy.config });
	list_foreach(file, &copy.files)
		list_push(&adaptation->carried, *file);
	list_foreach(omission, &copy.left_out)
		list_push(&adaptation->left_out, *omission);
	if (!found)
		env_set(&adaptation->env, "GIT_SSH_COMMAND", "ssh -F \"$HOME/.ssh/config\"");
}

/* Returns the path of the relay's socket, or NULL. */
static const char *start_relay(const struct request *request, struct error *err)
{
	const char *agent = getenv("SSH_AUTH_SOCK");

	if (!agent || !*agent) {
		error_set(err, "SSH_AUTH_SOCK is not set");
		return NULL;
	}
	agent = path_join(request->workdir, agent);
	/* A run could replace it by a link, and so have the relay connect to any other socket. */
	if (custody_is_exposed(agent, &request->agent_writable)) {
		error_set(err, "a run could have replaced the socket %s", agent);
		return NULL;
	}
	return ssh_relay_start(agent, err);
}

int ssh_prepare(struct request *request, struct error *err)
{
	const struct setting *asked = settings_get(request->settings, &opt_ssh_agent);

	if (!asked || !asked->number)
		return 0;
	const char *socket = start_relay(request, err);

	if (!socket && setting_is_flag(asked)) {
		error_prefix(err, "--ssh-agent");
		return error_advise(err,
				    "start an agent with `eval $(ssh-agent)`, and run ssh-add");
	}
	if (!socket) {
		strv_push(&request->notes, mem_printf("no ssh agent (%s)", err->text));
		*err = (struct error){ 0 };
		return 0;
	}
	env_set(&request->adaptation.env, "SSH_AUTH_SOCK", socket);
	strv_push(&request->adaptation.readable, socket);
	carry_copies(request);
	strv_push(&request->notes, "the run can use every key in your ssh agent while it lasts");
	return 0;
}
