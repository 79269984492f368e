/*
 * Builds the seccomp filter with libseccomp, in the command's process or the shim.
 */
#include "sandbox/kernel/seccomp.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/net.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <seccomp.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fd.h"
#include "sandbox/kernel/listener.h"
#include "sandbox/kernel/notify.h"

enum { CALL_FCHMODAT2 = 452, CALL_SETXATTRAT = 463 };

/* The offset of the low 32 bits of a call's argument. */
#define LOW_WORD(argument)                               \
	(offsetof(struct seccomp_data, args[argument]) + \
	 (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 4 : 0))

/*
 * The rules of deny_privileged_files() for two calls that some versions of libseccomp do not know,
 * and so cannot put in a 32-bit table. Since Linux 5.1 a new call has the same number in every
 * table. These instructions come first, and fall through to libseccomp's.
 */
static const struct sock_filter newer_calls[] = {
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL_SETXATTRAT, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
	BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, CALL_FCHMODAT2, 0, 3),
	BPF_STMT(BPF_LD | BPF_W | BPF_ABS, LOW_WORD(2)),
	BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, S_ISUID | S_ISGID, 0, 1),
	BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
};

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
	{ SCMP_SYS(chmod), 1, 0 }, { SCMP_SYS(fchmod), 1, 0 }, { SCMP_SYS(fchmodat), 2, 0 },
	{ SCMP_SYS(creat), 1, 0 }, { SCMP_SYS(mknod), 1, 0 },  { SCMP_SYS(mknodat), 2, 0 },
	{ SCMP_SYS(open), 2, 1 },  { SCMP_SYS(openat), 3, 2 },
};

static const int attribute_setters[] = {
	SCMP_SYS(setxattr),
	SCMP_SYS(lsetxattr),
	SCMP_SYS(fsetxattr),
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

/* Denies `call` every family but unix, netlink and, with `ip`, IPv4 and IPv6. */
static void deny_families(struct filter *filter, int call, bool ip)
{
	deny_when(filter, call, EPERM, 1, &SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
	for (scmp_datum_t family = AF_UNIX + 1; family < AF_NETLINK; family++)
		if (!ip || (family != AF_INET && family != AF_INET6))
			deny_when(filter, call, EPERM, 1, &SCMP_A0(SCMP_CMP_EQ, family));
}

static void deny_tcp_option(struct filter *filter, scmp_datum_t option, unsigned int errnum)
{
	const struct scmp_arg_cmp tests[] = { LOW_BITS(1, IPPROTO_TCP), LOW_BITS(2, option) };

	deny_when(filter, SCMP_SYS(setsockopt), errnum, COUNT(tests), tests);
}

/*
 * With MSG_FASTOPEN a send call makes a connection, which older kernels do not put to Landlock. A
 * filter cannot read the flags or the address in socketcall(), so all of that call is denied.
 */
static void deny_around_broker(struct filter *filter)
{
	deny(filter, SCMP_SYS(socketcall), EPERM);
	deny_families(filter, SCMP_SYS(socket), true);
	deny_families(filter, SCMP_SYS(socketpair), false);
	deny_when(filter, SCMP_SYS(sendto), EOPNOTSUPP, 1, &HAS_BITS(3, MSG_FASTOPEN));
	deny_when(filter, SCMP_SYS(sendmsg), EOPNOTSUPP, 1, &HAS_BITS(2, MSG_FASTOPEN));
	deny_when(filter, SCMP_SYS(sendmmsg), EOPNOTSUPP, 1, &HAS_BITS(3, MSG_FASTOPEN));
	/* This would put off a connection until some other server has the port. */
	deny_tcp_option(filter, TCP_FASTOPEN_CONNECT, EOPNOTSUPP);
	/* On some kernels this turns a TCP socket into an SMC one, which Landlock does not cover.
	 */
	deny_tcp_option(filter, TCP_ULP, ENOENT);
}

/*
 * Where seccomp alone isolates the network, allows only unix and netlink sockets. The socket broker
 * adds IP sockets, which the supervisor makes. Otherwise denies just vsock, which a network
 * namespace does not isolate.
 *
 * 32-bit x86 also has socketcall(), which keeps the family in memory, where a filter cannot read
 * it. So no socket can be created in that way.
 */
static void deny_sockets(struct filter *filter, enum rung rung)
{
	if (rung == RUNG_SOCKET_BROKER) {
		deny_around_broker(filter);
		return;
	}
	deny_when(filter, SCMP_SYS(socketcall), EPERM, 1, &LOW_BITS(0, SYS_SOCKET));
	if (rung == RUNG_SECCOMP)
		deny_families(filter, SCMP_SYS(socket), false);
	else
		deny_when(filter, SCMP_SYS(socket), EPERM, 1, &LOW_BITS(0, AF_VSOCK));
}

/*
 * When root starts a run, the files that the command creates belong on the host to the workspace's
 * owner, who may be root. So the command must not set a setuid or setgid bit, or a file capability.
 *
 * A filter cannot read an extended attribute's name, so every setxattr() call fails, with the
 * EOPNOTSUPP that programs already handle. A filter cannot read openat2()'s mode either, and
 * bubblewrap needs that call, so it goes to the supervisor: see notify.h.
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
}

static void refer_when(struct filter *filter, int call, unsigned int count,
		       const struct scmp_arg_cmp *tests)
{
	if (filter->result == 0)
		filter->result = seccomp_rule_add_array(filter->context, SCMP_ACT_NOTIFY, call,
							count, tests);
}

/*
 * The kernel refuses a second listener only while the first is open. A process that outlived the
 * supervisor could install its own, which takes precedence, and let every referred call through.
 * Given no filter, the call is how libseccomp tests for the flag, and gets the kernel's answer.
 */
static void deny_second_listener(struct filter *filter)
{
	struct scmp_arg_cmp tests[] = { LOW_BITS(0, SECCOMP_SET_MODE_FILTER),
					HAS_BITS(1, SECCOMP_FILTER_FLAG_NEW_LISTENER),
					SCMP_A2(SCMP_CMP_NE, 0) };

	deny_when(filter, SCMP_SYS(seccomp), EBUSY, COUNT(tests), tests);
	tests[2] = SCMP_A2(SCMP_CMP_EQ, 0);
	deny_when(filter, SCMP_SYS(seccomp), EFAULT, COUNT(tests), tests);
}

/* socket() is referred for IP alone, so that the rules for the other families still apply. */
static void refer_to_supervisor(struct filter *filter, const struct plan *plan)
{
	const char *name;

	if (notify_call(plan, 0))
		deny_second_listener(filter);
	for (size_t i = 0; (name = notify_call(plan, i)); i++) {
		const int call = seccomp_syscall_resolve_name(name);

		if (call != SCMP_SYS(socket)) {
			refer_when(filter, call, 0, NULL);
			continue;
		}
		refer_when(filter, call, 1, &SCMP_A0(SCMP_CMP_EQ, AF_INET));
		refer_when(filter, call, 1, &SCMP_A0(SCMP_CMP_EQ, AF_INET6));
	}
}

/* Has each later rule apply to this machine's 32-bit programs too. */
static int add_32_bit_table(scmp_filter_ctx context)
{
	switch (seccomp_arch_native()) {
	case SCMP_ARCH_X86_64:
		return seccomp_arch_add(context, SCMP_ARCH_X86);
	case SCMP_ARCH_AARCH64:
		return seccomp_arch_add(context, SCMP_ARCH_ARM);
	default:
		return 0;
	}
}

/*
 * Builds the plan's filter. A call made through any further table, such as x32's, kills the
 * process, because the rules would not apply to it.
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
	if (filter.result == 0)
		filter.result = add_32_bit_table(filter.context);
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
	refer_to_supervisor(&filter, plan);
	return filter;
}

int seccomp_filter_export(const struct plan *plan, int fd, struct error *err)
{
	struct filter filter = build_filter(plan);

	if (filter.result == 0 && plan->identity.host_uid &&
	    fd_write_all(fd, newer_calls, sizeof(newer_calls)) < 0)
		filter.result = -errno;
	if (filter.result == 0)
		filter.result = seccomp_export_bpf(filter.context, fd);
	seccomp_release(filter.context);
	errno = -filter.result;
	return filter.result < 0 ? error_sys(err, "seccomp", NULL) : 0;
}

static int install_with_listener(const struct sock_fprog *program, struct fd_list *notify,
				 struct error *err)
{
	if (listener_install(program, notify) == 0)
		return 0;
	error_sys(err, "seccomp", NULL);
	if (err->errnum != EBUSY)
		return -1;
	error_prefix(err, "the sandbox around cordon has taken the only seccomp listener");
	return error_advise(err, "run cordon outside that sandbox, or allow user namespaces in it");
}

/*
 * libseccomp exports only to a descriptor. The program is smaller than the smallest pipe, and the
 * kernel would reject one that was cut short.
 */
int seccomp_filter_apply(const struct plan *plan, struct fd_list *notify, struct error *err)
{
	static struct sock_filter steps[BPF_MAXINSNS];
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
		return error_sys(err, "pipe2", NULL);
	auto_close int reader = ends[0];
	auto_close int writer = ends[1];

	if (seccomp_filter_export(plan, writer, err) < 0)
		return -1;
	const ssize_t size = read(reader, steps, sizeof(steps));

	if (size < 0)
		return error_sys(err, "read", "the seccomp filter");
	const struct sock_fprog program = { (unsigned short)((size_t)size / sizeof(*steps)),
					    steps };

	if (notify_call(plan, 0))
		return install_with_listener(&program, notify, err);
	return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program) < 0
		       ? error_sys(err, "seccomp", NULL)
		       : 0;
}
