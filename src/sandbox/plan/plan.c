/* Builds a plan from a request. Runs in the supervisor. */
#include <sys/stat.h>

#include "base/dirs.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/config/options.h"
#include "sandbox/config/seat.h"
#include "sandbox/config/shims.h"
#include "sandbox/plan/builder.h"

bool boundary_has_rootfs(const struct boundary *boundary)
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

bool boundary_runtime_has_network(const struct boundary *boundary)
{
	return boundary->rung == RUNG_NETNS && boundary->isolation == ISOLATION_NONE;
}

bool plan_has_rootfs(const struct plan *plan)
{
	return boundary_has_rootfs(&plan->boundary);
}

struct origin plan_vendor_origin(const struct plan *plan)
{
	return plan->vendor ? (struct origin){ ORIGIN_VENDOR, plan->vendor }
			    : origin_cordon("cordon");
}

/* A grant of the host's /run would cover the usual directory. */
const char *plan_run_directory(const struct plan *plan)
{
	const bool covered = plan->boundary.confinement != CONFINEMENT_CONTAINER &&
			     plan_rule_for(plan, "/run/cordon");
	const char *in_root = covered ? "/.cordon" : "/run/cordon";

	return plan_has_rootfs(plan) ? in_root : plan->temporary;
}

const char *plan_add_run_file(struct plan *plan, const char *name, const char *text)
{
	const char *path = path_join(plan_run_directory(plan), name);

	list_push(&plan->run_files, (struct text_file){ path, text });
	return path;
}

bool omissions_has(const struct omissions *omissions, const char *name)
{
	list_foreach(each, omissions)
		if (text_equal(each->name, name))
			return true;
	return false;
}

void plan_leave_out(struct plan *plan, const char *name, const char *reason, bool announced)
{
	if (!omissions_has(&plan->left_out, name))
		list_push(&plan->left_out, (struct omission){ name, reason, announced });
}

bool ports_has(const struct ports *ports, uint16_t port)
{
	list_foreach(each, ports)
		if (*each == port)
			return true;
	return false;
}

static void add_port(struct ports *ports, uint16_t port)
{
	if (!ports_has(ports, port))
		list_push(ports, port);
}

void plan_add_host_port(struct plan *plan, uint16_t port)
{
	add_port(&plan->host_ports, port);
}

void plan_add_published(struct plan *plan, struct port_pair pair)
{
	list_foreach(each, &plan->published)
		if (each->host == pair.host && each->inside == pair.inside)
			return;
	list_push(&plan->published, pair);
	add_port(&plan->publish, pair.inside);
}

/* A flag replaces a file's entry for the same port, so that a second run can avoid the first's. */
static bool is_republished(const struct settings *settings, const struct setting *entry)
{
	const struct port_pair pair = setting_port_pair(entry);

	settings_foreach(flag, settings, &opt_publish)
		if (setting_is_flag(flag) && (setting_port_pair(flag).inside == pair.inside ||
					      setting_port_pair(flag).host == pair.host))
			return !setting_is_flag(entry);
	return false;
}

static void take_ports(const struct settings *settings, struct plan *plan)
{
	settings_foreach(setting, settings, &opt_host_port)
		plan_add_host_port(plan, (uint16_t)setting->number);
	settings_foreach(setting, settings, &opt_publish)
		if (!is_republished(settings, setting))
			plan_add_published(plan, setting_port_pair(setting));
}

static void take_settings(const struct request *request, struct plan *plan)
{
	const struct settings *settings = request->settings;
	const struct adaptation *vendor = &request->adaptation;

	plan->settings = settings;
	plan->boundary = request->boundary;
	plan->vendor = vendor->vendor;
	plan->image = settings_text(settings, &opt_image);
	plan->workdir = request->workdir;
	plan->carries = settings_number(settings, &opt_carry, CARRY_AUTO) == CARRY_AUTO;
	plan->quiet = settings_on(settings, &opt_quiet);
	plan->port_fence = request->port_fence;
	plan->gate_record = request->gate_record;
	plan->timeout_ms = settings_number(settings, &opt_timeout, 0);
	plan->limits.processes = settings_number(settings, &opt_max_processes, 0);
	plan->limits.memory = settings_number(settings, &opt_max_memory, 0);
	plan->wrapper_words = request->wrapper.count;
	strv_extend(&plan->argv, &request->wrapper);
	strv_extend(&plan->argv, &request->argv);
	strv_extend(&plan->notes, &request->notes);
	strv_extend(&plan->notes, &request->warnings);
	strv_extend(&plan->gaps, &request->gaps);
	strv_extend(&plan->prominent, &request->warnings);
	strv_extend(&plan->prominent, &request->gaps);
	strv_extend(&plan->seat_directories, &vendor->directories);
	list_foreach(file, &vendor->seat_files)
		list_push(&plan->seat_files, *file);
	plan->is_subcommand = vendor->is_subcommand;
	list_foreach(file, &vendor->carried)
		list_push(&plan->carried, *file);
	list_foreach(omission, &vendor->left_out)
		plan_leave_out(plan, omission->name, omission->reason, omission->announced);
	plan->vendor_limits_network = vendor->limits_network;
	strv_extend(&plan->unneeded_hosts, &vendor->unneeded_hosts);
	plan->own_hosts = vendor->own_hosts;
	strv_foreach(rule, &vendor->hosts)
		list_push(&plan->allow_net, (struct sourced){ rule, plan_vendor_origin(plan) });
	settings_foreach(setting, settings, &opt_allow_net)
		list_push(&plan->allow_net, (struct sourced){ setting->text, setting->origin });
	settings_foreach(setting, settings, &opt_allow_http)
		list_push(&plan->allow_http, (struct sourced){ setting->text, setting->origin });
	plan->server_roots = request->server_roots;
	list_foreach(credential, &request->credentials)
		list_push(&plan->credentials, *credential);
	plan->tool_logins = request->tool_logins;
	plan->held_keys = request->held_keys;
	settings_foreach(setting, settings, &opt_expect)
		strv_push_once(&plan->expect, setting->text);
	take_ports(settings, plan);
}

/*
 * A container image brings its own programs. Of the host's programs only cordon's static helpers
 * are granted, since they run with any libc.
 */
static void grant_to_image(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;

	plan->program =
		builder->request->adaptation.files.count ? PLAN_IMAGE_PROGRAM : *plan->argv.at;
	if (path_within(plan->program, dirs()->libexec))
		rules_add_read_if_safe(builder, plan->program, origin_cordon("the command"));
}

static void grant_programs(struct plan_builder *builder)
{
	struct plan *plan = builder->plan;
	const char *search = env_get(&plan->env, "PATH");
	const char *program = shims_search_past(*builder->request->argv.at, search, plan->workdir);

	strv_foreach(file, &builder->request->adaptation.files)
		rules_add_read_if_safe(builder, file, plan_vendor_origin(plan));
	strv_foreach(path, &builder->request->adaptation.readable)
		rules_add_read_if_safe(builder, path, plan_vendor_origin(plan));
	toolchain_grant_path(builder);
	if (program)
		toolchain_grant_program(builder, program);
	/* If the program is not found, execvp() reports that later, as a shell would. */
	plan->program = program && !builder->request->wrapper.count ? program : *plan->argv.at;
	if (builder->request->wrapper.count)
		toolchain_grant_program(builder, plan->program);
}

/*
 * Choose the directories and files to cover. Skip any that contains a granted path, which the mount
 * would hide too.
 */
static void choose_masks(const struct request *request, struct plan *plan)
{
	strv_foreach(mask, &request->masks) {
		struct stat status;
		bool free = stat(mask, &status) == 0 &&
			    (S_ISDIR(status.st_mode) || S_ISREG(status.st_mode)) &&
			    !path_within_any(mask, &plan->masks);

		list_foreach(rule, &plan->rules)
			free = free &&
			       !(rule->access <= ACCESS_WRITE && path_within(rule->path, mask));
		if (free)
			strv_push(&plan->masks, mask);
	}
}

static int check_custody(const struct plan_builder *builder)
{
	const struct strv *writable = &builder->writable;
	const char *vendor = builder->plan->vendor ? builder->plan->vendor : "the command";

	if (custody_check(dirs()->self, "cordon's own program", writable, builder->err) < 0 ||
	    custody_check(dirs()->libexec, "cordon's helpers", writable, builder->err) < 0 ||
	    custody_check(dirs()->data, "cordon's profiles", writable, builder->err) < 0)
		return -1;
	strv_foreach(file, &builder->request->adaptation.files)
		if (custody_check(file, mem_printf("%s's installation", vendor), writable,
				  builder->err) < 0)
			return -1;
	return 0;
}

int plan_build(const struct request *request, struct plan *plan, struct error *err)
{
	const char *home = path_resolve_missing(dirs()->home, NULL);
	const bool in_image = request->boundary.confinement == CONFINEMENT_CONTAINER;
	struct plan_builder builder = {
		.request = request,
		.settings = request->settings,
		.plan = plan,
		.home = home ? home : dirs()->home,
		.err = err,
	};

	take_settings(request, plan);
	plan->seat = request->seat
			     ? request->seat
			     : seat_path(plan->vendor, settings_text(request->settings, &opt_seat),
					 plan->workdir, err);
	if (plan->seat && !request->seat)
		plan->seat_records = seat_records_path(plan->seat);
	if (!plan->seat || identity_choose(&builder) < 0 || environment_build(&builder) < 0 ||
	    grant_asked(&builder) < 0)
		return -1;
	if (!in_image)
		system_grant(&builder);
	home_choose(&builder);
	if (!in_image)
		system_inject_files(&builder);
	if (plan->temporary)
		list_push(&plan->rules,
			  (struct rule){ .access = ACCESS_WRITE,
					 .path = plan->temporary,
					 .origin = origin_cordon("temporary directory"),
					 .mode = S_IFDIR });
	if (!request->scratch) {
		if (git_grant(&builder) < 0)
			return -1;
		watch_choose(&builder);
	}
	/*
	 * The steps below come last because they must know every path that the run can write, to
	 * tell which links an agent could have made.
	 */
	if (grant_guard_own_files(&builder) < 0 || (!in_image && search_path_prepare(&builder) < 0))
		return -1;
	if (in_image)
		grant_to_image(&builder);
	else
		grant_programs(&builder);
	git_carry(&builder);
	system_hide_sockets(&builder);
	grant_guard_home(&builder);
	if (inspect_check(&builder) < 0 || check_custody(&builder) < 0 ||
	    rules_normalize(&builder) < 0)
		return -1;
	list_foreach(rule, &plan->rules)
		if (rule->access == ACCESS_WRITE)
			strv_push(&plan->writable, rule->path);
	strv_extend(&plan->agent_writable, &request->agent_writable);
	strv_extend(&plan->agent_writable, &plan->writable);
	choose_masks(request, plan);
	home_arrange(&builder);
	/* With --read /tmp the run sees the host's /tmp read-only, so TMPDIR must be elsewhere. */
	if (text_equal(env_get(&plan->env, "TMPDIR"), "/tmp") && plan_rule_for(plan, "/tmp") &&
	    !rule_is_writable(plan_rule_for(plan, "/tmp")))
		plan_set_env(plan, "TMPDIR", "/dev/shm", origin_cordon("cordon"));
	return 0;
}
