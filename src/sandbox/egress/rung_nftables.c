/* Creates and deletes a run's nftables table by running nft, in a supervisor that is root. */
#include "sandbox/egress/rung_nftables.h"

#include <ctype.h>
#include <stdint.h>
#include <string.h>

#include "base/file.h"
#include "base/host.h"
#include "base/process.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/kernel/cgroup.h"

enum { NFT_WAIT_MS = 10000, NFT_OUTPUT_LIMIT = 65536, HIDDEN_LEVELS = 16 };
/*
 * These are the lines of a cleanup record: the run's id, the inode of the network namespace, and
 * the subject that the rules match, which is a uid or a cgroup's path.
 */
enum { LINE_ID, LINE_NETWORK, LINE_SUBJECT, LINE_COUNT };

/* The kernel gives the initial cgroup namespace this fixed inode number. */
#define FIRST_CGROUP_NAMESPACE "4026531835"

/*
 * A process supervises one run at a time, so this state can be static. The path of nft is found
 * once, before the command starts, and outside every directory that the command can write.
 */
static struct cleanup_record current_record;
static const char *current_nft;

static const char *find_nft(const struct strv *writable, struct error *err)
{
	const char *nft = custody_find("nft", writable, err);

	if (!nft)
		error_set(err, "%s; install nftables", mem_dup(err->text));
	return nft;
}

int firewall_check(struct error *err)
{
	if (!host()->root)
		return error_set(err, "it changes the firewall, which needs root; run as root");
	return find_nft(NULL, err) ? 0 : -1;
}

/* nft applies a script as one transaction, so a failure leaves no partial table. */
static int run_nft(const char *nft, const struct buf *script, struct error *err)
{
	static const struct strv no_variables;
	struct capture capture = { .env = &no_variables,
				   .limit = NFT_OUTPUT_LIMIT,
				   .timeout_ms = NFT_WAIT_MS };
	struct strv argv = { 0 };

	strv_add(&argv, nft, buf_text(script), NULL);
	if (process_capture(&argv, &capture, err) < 0)
		return -1;
	const char *errors = buf_text(&capture.errors);

	return capture.status ? error_set(err, "nft: %s", text_first_line(errors)) : 0;
}

static const char *namespace_of(const char *kind)
{
	struct stat status;

	if (stat(mem_printf("/proc/self/ns/%s", kind), &status) < 0)
		return "unknown";
	return mem_printf("%ju", (uintmax_t)status.st_ino);
}

static void allow_ports(struct buf *script, const struct ports *ports)
{
	list_foreach(port, ports)
		buf_printf(script, "ip daddr 127.0.0.1 tcp dport %u accept; ", *port);
}

/*
 * Creates the run's table. Only packets that fit one of `matches` jump to the chain that rejects,
 * so other traffic on the machine is unaffected. The cleanup record is written before nft runs, so
 * that a crash cannot leave a table that has no record.
 */
static int raise_table(const struct plan *plan, const struct strv *matches, const char *subject,
		       struct error *err)
{
	struct buf script = { 0 };

	buf_printf(&script, "table inet cordon_%s { chain wall { ", plan->id);
	allow_ports(&script, &plan->door_ports);
	allow_ports(&script, &plan->host_ports);
	/*
	 * TCP gets a reset, so that connect() fails at once. Sending a dropped datagram gives
	 * EPERM.
	 */
	buf_puts(&script, "meta l4proto tcp reject with tcp reset; drop; }; "
			  "chain output { type filter hook output priority filter; ");
	strv_foreach(match, matches)
		buf_printf(&script, "%s jump wall; ", match);
	buf_puts(&script, "}; }");
	const char *text = mem_printf("%s\n%s\n%s", plan->id, namespace_of("net"), subject);

	current_nft = find_nft(&plan->agent_writable, err);
	if (!current_nft ||
	    cleanup_record_create(plan->id, FIREWALL_CLEANUP_KIND, text, &current_record, err) < 0)
		return -1;
	if (run_nft(current_nft, &script, err) == 0)
		return 0;
	cleanup_record_close(&current_record, true);
	return error_advise(err, "this rung needs CAP_NET_ADMIN, and nf_tables in the kernel");
}

int firewall_open_port(const struct plan *plan, uint16_t port, struct error *err)
{
	struct buf script = { 0 };

	buf_printf(&script, "insert rule inet cordon_%s wall ", plan->id);
	allow_ports(&script, &(struct ports){ &port, 1 });
	return run_nft(current_nft, &script, err);
}

int firewall_raise_for_uid(const struct plan *plan, pid_t init, struct error *err)
{
	const char *uid = mem_printf("%u", plan->identity.host_uid);
	struct strv matches = { 0 };

	(void)init;
	strv_push(&matches, mem_printf("meta skuid %s", uid));
	return raise_table(plan, &matches, uid, err);
}

int firewall_raise_for_cgroup(const struct plan *plan, pid_t init, struct error *err)
{
	/*
	 * nft matches a cgroup at an absolute depth, and a rule at the wrong depth matches nothing.
	 * A cgroup namespace hides the true depth, so inside one a rule is added for each likely
	 * depth.
	 */
	const size_t hidden =
		text_equal(namespace_of("cgroup"), FIRST_CGROUP_NAMESPACE) ? 0 : HIDDEN_LEVELS;
	struct strv matches = { 0 };
	struct cgroup cgroup;

	if (cgroup_enter(plan, init, &cgroup, err) < 0)
		return -1;
	if (strpbrk(cgroup.path, "\"\n"))
		return error_set(err, "nft cannot name %s; start cordon in another cgroup",
				 cgroup.path);
	for (size_t level = cgroup.level; level <= cgroup.level + hidden; level++)
		strv_push(&matches, mem_printf("socket cgroupv2 level %zu \"%s\"", level,
					       text_after(cgroup.path, CGROUP_BASE "/")));
	return raise_table(plan, &matches, cgroup.path, err);
}

/*
 * Returns whether any process has the real uid `uid`. A zombie counts only if it still has threads.
 */
static bool uid_is_running(const char *uid)
{
	const struct strv names = file_list("/proc");
	const char *owner = mem_printf("\nUid:\t%s\t", uid);

	strv_foreach(name, &names) {
		const char *status = isdigit((unsigned char)*name)
					     ? file_text(mem_printf("/proc/%s/status", name))
					     : NULL;

		if (status && strstr(status, owner) &&
		    !(strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n")))
			return true;
	}
	return false;
}

static bool remove_table(const char *nft, const char *text)
{
	const struct strv lines = strv_split(text, '\n');
	struct buf script = { 0 };
	struct error ignored;

	if (lines.count != LINE_COUNT || !text_is_name(lines.at[LINE_ID]))
		return true;
	const char *id = lines.at[LINE_ID], *subject = lines.at[LINE_SUBJECT];

	if (!nft || !text_equal(lines.at[LINE_NETWORK], namespace_of("net")) ||
	    (*subject == '/' ? !cgroup_remove(subject) : uid_is_running(subject)))
		return false;
	/* The table is added first, so that the deletion succeeds even if it is already gone. */
	buf_printf(&script, "add table inet cordon_%s; delete table inet cordon_%s", id, id);
	return run_nft(nft, &script, &ignored) == 0;
}

bool firewall_remove(const char *text)
{
	const struct strv agent_writable = custody_agent_writable(NULL);
	struct error missing;

	return remove_table(find_nft(&agent_writable, &missing), text);
}

void firewall_lower(void)
{
	if (current_record.path)
		cleanup_record_close(&current_record,
				     remove_table(current_nft, current_record.text));
}
