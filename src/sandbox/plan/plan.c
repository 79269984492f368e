/* From a request to a plan. */
#include <sys/stat.h>

#include "base/places.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/plan/builder.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"

bool boundary_has_view(const struct boundary *boundary)
{
	switch (boundary->confinement) {
	case CONFINEMENT_BUBBLEWRAP:
	case CONFINEMENT_CONTAINER:
		return true;
	case CONFINEMENT_NAMESPACES:
	case CONFINEMENT_LANDLOCK:
		return boundary->isolation == ISOLATION_FULL;
	default:
		return false;
	}
}

bool boundary_launcher_has_network(const struct boundary *boundary)
{
	return boundary->rung == RUNG_NETNS && boundary->isolation == ISOLATION_NONE;
}

bool plan_has_view(const struct plan *plan)
{
	return boundary_has_view(&plan->boundary);
}

static void take_ports(const struct settings *settings, const struct opt *opt, struct ports *ports)
{
	settings_foreach(setting, settings, opt) {
		bool known = false;

		list_foreach(port, ports)
			known = known || *port == setting->number;
		if (!known)
			list_push(ports, (uint16_t)setting->number);
	}
}

static void take_settings(const struct request *request, struct plan *plan)
{
	const struct settings *settings = request->settings;
	const struct adaptation *vendor = &request->adaptation;

	plan->boundary = request->boundary;
	plan->vendor = vendor->vendor;
	plan->image = settings_text(settings, &opt_image);
	plan->workdir = request->workdir;
	plan->port_fence = request->port_fence;
	plan->facts = request->facts;
	plan->timeout_ms = settings_number(settings, &opt_timeout, 0);
	plan->limits.processes = settings_number(settings, &opt_max_processes, 0);
	plan->limits.memory = settings_number(settings, &opt_max_memory, 0);
	plan->wrapper_words = request->wrapper.count;
	strv_extend(&plan->argv, &request->wrapper);
	strv_extend(&plan->argv, &request->argv);
	strv_extend(&plan->notes, &request->notes);
	strv_extend(&plan->seat_directories, &vendor->directories);
	list_foreach(file, &vendor->seat_files)
		list_push(&plan->seat_files, *file);
	strv_foreach(rule, &vendor->hosts)
		list_push(&plan->allow_net, (struct sourced){ rule, vendor->vendor });
	settings_foreach(setting, settings, &opt_allow_net)
		list_push(&plan->allow_net, (struct sourced){ setting->text, setting->origin });
	settings_foreach(setting, settings, &opt_expect)
		strv_push_once(&plan->expect, setting->text);
	take_ports(settings, &opt_host_port, &plan->host_ports);
	take_ports(settings, &opt_publish, &plan->publish);
}

/* An image brings its own programs. Of the host's, only cordon's static witness runs in any. */
static void grant_to_image(struct draft *draft)
{
	struct plan *plan = draft->plan;

	plan->program =
		draft->request->adaptation.files.count ? PLAN_IMAGE_PROGRAM : *plan->argv.at;
	if (path_within(plan->program, places()->libexec))
		rules_offer(draft, plan->program, "the command");
}

static void grant_programs(struct draft *draft)
{
	struct plan *plan = draft->plan;
	const char *search = env_get(&plan->env, "PATH");
	const char *program = path_search(*draft->request->argv.at, search, plan->workdir);

	strv_foreach(file, &draft->request->adaptation.files)
		rules_offer(draft, file, plan->vendor ? plan->vendor : "cordon");
	toolchain_grant_path(draft);
	if (program)
		toolchain_grant_program(draft, program);
	/* A program that is not found is left for exec to report, as a shell would. */
	plan->program = program && !draft->request->wrapper.count ? program : *plan->argv.at;
	if (draft->request->wrapper.count)
		toolchain_grant_program(draft, plan->program);
}

/* One that holds a granted path would take that along. */
static void choose_masks(const struct request *request, struct plan *plan)
{
	strv_foreach(mask, &request->masks) {
		bool free = path_is_directory(mask) && !path_within_any(mask, &plan->masks);

		list_foreach(rule, &plan->rules)
			free = free &&
			       !(rule->access <= ACCESS_WRITE && path_within(rule->path, mask));
		if (free)
			strv_push(&plan->masks, mask);
	}
}

static int check_custody(const struct draft *draft)
{
	const struct strv *writable = &draft->writable;
	const char *vendor = draft->plan->vendor ? draft->plan->vendor : "the command";

	if (custody_check(places()->self, "cordon's own program", writable, draft->err) < 0 ||
	    custody_check(places()->libexec, "cordon's helpers", writable, draft->err) < 0 ||
	    custody_check(places()->data, "cordon's profiles", writable, draft->err) < 0)
		return -1;
	strv_foreach(file, &draft->request->adaptation.files)
		if (custody_check(file, mem_printf("%s's installation", vendor), writable,
				  draft->err) < 0)
			return -1;
	return 0;
}

int plan_build(const struct request *request, struct plan *plan, struct error *err)
{
	const char *home = path_resolve_missing(places()->home, NULL);
	const bool in_image = request->boundary.confinement == CONFINEMENT_CONTAINER;
	struct draft draft = {
		.request = request,
		.settings = request->settings,
		.plan = plan,
		.home = home ? home : places()->home,
		.err = err,
	};

	take_settings(request, plan);
	plan->seat = request->seat
			     ? request->seat
			     : seat_path(plan->vendor, settings_text(request->settings, &opt_seat),
					 plan->workdir, err);
	if (!plan->seat || identity_choose(&draft) < 0 || environment_build(&draft) < 0 ||
	    grant_asked(&draft) < 0)
		return -1;
	if (!in_image)
		system_grant(&draft);
	if (plan->temporary)
		list_push(&plan->rules, (struct rule){ .access = ACCESS_WRITE,
						       .path = plan->temporary,
						       .origin = "temporary directory",
						       .mode = S_IFDIR });
	if (!request->scratch) {
		if (git_grant(&draft) < 0)
			return -1;
		watch_choose(&draft);
	}
	/* Only now is all known that the run can write, and so which links are suspect. */
	if (grant_guard_own_files(&draft) < 0)
		return -1;
	if (in_image)
		grant_to_image(&draft);
	else
		grant_programs(&draft);
	system_hide_sockets(&draft);
	grant_guard_home(&draft);
	if (check_custody(&draft) < 0 || rules_settle(&draft) < 0)
		return -1;
	choose_masks(request, plan);
	/* --read /tmp shows the host's, read-only. */
	if (text_equal(env_get(&plan->env, "TMPDIR"), "/tmp") && plan_rule_for(plan, "/tmp") &&
	    !rule_is_writable(plan_rule_for(plan, "/tmp")))
		plan_set_env(plan, "TMPDIR", "/dev/shm", "cordon");
	return 0;
}
