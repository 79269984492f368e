/*
 * Builds the seccomp filter with libseccomp, in the command's process, and answers its
 * notifications, in the supervisor.
 */
#include "sandbox/kernel/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

/*
 * Some versions of libseccomp do not know these calls. Since Linux 5.1 a new call has the same
 * number on every architecture, so the numbers can be given here.
 */
enum { CALL_FCHMODAT2 = 452, CALL_SETXATTRAT = 463 };

/*
 * The kernel reads only the low 32 bits of these arguments. If the filter compared all 64, a caller
 * could evade it by setting a high bit.
 */
#define LOW_BITS(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, 0xffffffffU, value)
#define HAS_BITS(argument, bits) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bits, bits)

/*
 * These calls fail with EPERM. They expose kernel code that no build needs, or state that
 * namespaces do not separate, such as the keyrings.
 */
static const int denied[] = {
	SCMP_SYS(add_key),	     SCMP_SYS(keyctl),
	SCMP_SYS(request_key),	     SCMP_SYS(bpf),
	SCMP_SYS(perf_event_open),   SCMP_SYS(userfaultfd),
	SCMP_SYS(open_by_handle_at), SCMP_SYS(syslog),
	SCMP_SYS(kexec_load),	     SCMP_SYS(kexec_file_load),
	SCMP_SYS(init_module),	     SCMP_SYS(finit_module),
	SCMP_SYS(delete_module),
};

/*
 * The calls that set a file's mode, each with the index of its mode argument and the index of its
 * open() flags, or 0 if it has none.
 */
static const struct {
	int call;
	unsigned int mode, flags;
} mode_setters[] = {
	{ SCMP_SYS(chmod), 1, 0 },   { SCMP_SYS(fchmod), 1, 0 }, { SCMP_SYS(fchmodat), 2, 0 },
	{ CALL_FCHMODAT2, 2, 0 },    { SCMP_SYS(creat), 1, 0 },	 { SCMP_SYS(mknod), 1, 0 },
	{ SCMP_SYS(mknodat), 2, 0 }, { SCMP_SYS(open), 2, 1 },	 { SCMP_SYS(openat), 3, 2 },
};

static const int attribute_setters[] = {
	SCMP_SYS(setxattr),
	SCMP_SYS(lsetxattr),
	SCMP_SYS(fsetxattr),
	CALL_SETXATTRAT,
};

struct filter {
	scmp_filter_ctx context;
	int result; /* The first failure, as a negative errno. */
};

static void deny_when(struct filter *filter, int call, unsigned int errnum, unsigned int count,
		      const struct scmp_arg_cmp *tests)
{
	if (filter->result == 0)
		filter->result = seccomp_rule_add_array(filter->context, SCMP_ACT_ERRNO(errnum),
							call, count, tests);
}

static void deny(struct filter *filter, int call, unsigned int errnum)
{
	deny_when(filter, call, errnum, 0, NULL);
}

static void deny_common(struct filter *filter)
{
	for (size_t i = 0; i < COUNT(denied); i++)
		deny(filter, denied[i], EPERM);
	/*
	 * These requests would let the command type into the terminal that the caller's shell reads
	 * next.
	 */
	deny_when(filter, SCMP_SYS(ioctl), EPERM, 1, &LOW_BITS(1, TIOCSTI));
	deny_when(filter, SCMP_SYS(ioctl), EPERM, 1, &LOW_BITS(1, TIOCLINUX));
}

/*
 * Where seccomp is what isolates the network, allows only unix and netlink sockets. Otherwise
 * denies just vsock, which a network namespace does not isolate.
 */
static void deny_sockets(struct filter *filter, enum rung rung)
{
	if (rung != RUNG_SECCOMP) {
		deny_when(filter, SCMP_SYS(socket), EPERM, 1, &LOW_BITS(0, AF_VSOCK));
		return;
	}
	deny_when(filter, SCMP_SYS(socket), EPERM, 1, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (scmp_datum_t family = AF_UNIX + 1; family < AF_NETLINK; family++)
		deny_when(filter, SCMP_SYS(socket), EPERM, 1, &SCMP_A0(SCMP_CMP_EQ, family));
}

/*
 * When root starts a run, the files that the command creates belong on the host to the workspace's
 * owner, who may be root. So the command must not set a setuid or setgid bit, or a file capability.
 *
 * A filter cannot read an extended attribute's name, so every setxattr() call fails, with the
 * EOPNOTSUPP that programs already handle. A filter cannot read openat2()'s mode either, and
 * bubblewrap needs that call, so it goes to seccomp_notify_handle().
 */
static void deny_privileged_files(struct filter *filter)
{
	static const scmp_datum_t bits[] = { S_ISUID, S_ISGID };
	static const scmp_datum_t creating[] = { O_CREAT, O_TMPFILE & ~O_DIRECTORY };

	for (size_t i = 0; i < COUNT(mode_setters); i++) {
		const unsigned int flags = mode_setters[i].flags;

		for (size_t each = 0; each < (flags ? 4U : 2U); each++) {
			const struct scmp_arg_cmp tests[] = {
				HAS_BITS(mode_setters[i].mode, bits[each % 2]),
				HAS_BITS(flags, creating[each / 2]),
			};

			deny_when(filter, mode_setters[i].call, EPERM, flags ? 2 : 1, tests);
		}
	}
	for (size_t i = 0; i < COUNT(attribute_setters); i++)
		deny(filter, attribute_setters[i], EOPNOTSUPP);
	if (filter->result == 0)
		filter->result =
			seccomp_rule_add(filter->context, SCMP_ACT_NOTIFY, SCMP_SYS(openat2), 0);
}

/*
 * Builds the plan's filter. A call made through another architecture's table, such as the 32-bit
 * one, kills the process, because the rules would not apply to it.
 */
static struct filter build_filter(const struct plan *plan)
{
	struct filter filter = { seccomp_init(SCMP_ACT_ALLOW), -ENOMEM };

	if (!filter.context)
		return filter;
	filter.result =
		seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
	if (filter.result == 0)
		filter.result = seccomp_attr_set(filter.context, SCMP_FLTATR_API_SYSRAWRC, 1);
	if (filter.result == 0) /* An earlier step has set no_new_privs. */
		filter.result = seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_NNP, 0);
	if (filter.result == 0) /* A binary tree loads faster than a list. */
		filter.result = seccomp_attr_set(filter.context, SCMP_FLTATR_CTL_OPTIMIZE, 2);
	/*
	 * io_uring performs operations that no seccomp filter sees. Given ENOSYS, programs fall
	 * back to ordinary calls.
	 */
	deny(&filter, SCMP_SYS(io_uring_setup), ENOSYS);
	deny_sockets(&filter, plan->boundary.rung);
	if (plan->boundary.confinement != CONFINEMENT_NONE)
		deny_common(&filter);
	if (plan->identity.host_uid)
		deny_privileged_files(&filter);
	return filter;
}

static int finish(const struct filter *filter, struct error *err)
{
	seccomp_release(filter->context);
	errno = -filter->result;
	return filter->result < 0 ? error_sys(err, "seccomp", NULL) : 0;
}

int seccomp_filter_apply(const struct plan *plan, int *notify_fd, struct error *err)
{
	struct filter filter = build_filter(plan);

	if (filter.result == 0)
		filter.result = seccomp_load(filter.context);
	if (filter.result == 0 && plan->identity.host_uid)
		*notify_fd = seccomp_notify_fd(filter.context);
	return finish(&filter, err);
}

int seccomp_filter_export(const struct plan *plan, int fd, struct error *err)
{
	struct filter filter = build_filter(plan);

	if (filter.result == 0)
		filter.result = seccomp_export_bpf(filter.context, fd);
	return finish(&filter, err);
}

/*
 * Another thread of the command can change the mode after it is read here. Winning that race yields
 * only an empty setuid or setgid file, because the kernel clears both bits when the file is written
 * to or extended.
 */
void seccomp_notify_handle(int notify_fd)
{
	struct seccomp_notif request = { 0 };
	struct open_how how;

	if (ioctl(notify_fd, SECCOMP_IOCTL_NOTIF_RECV, &request) < 0)
		return;
	const struct iovec ours = { &how, sizeof(how) };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process. */
	const struct iovec theirs = { (void *)(uintptr_t)request.data.args[2], sizeof(how) };
	const bool read =
		process_vm_readv((pid_t)request.pid, &ours, 1, &theirs, 1, 0) == sizeof(how);
	struct seccomp_notif_resp response = { .id = request.id, .error = read ? -EPERM : -EFAULT };

	if (read && !(how.mode & (S_ISUID | S_ISGID)))
		response = (struct seccomp_notif_resp){ request.id,
							.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE };
	ioctl(notify_fd, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
