/*
 * Connects the kernel mechanisms to the table of confinements. Each function runs in the process
 * that struct confinement_ops names for it.
 */
#include "sandbox/confine/native.h"

#include "sandbox/kernel/broker.h"
#include "sandbox/kernel/isolate.h"
#include "sandbox/kernel/landlock_rules.h"
#include "sandbox/kernel/notify.h"
#include "sandbox/kernel/remount.h"
#include "sandbox/kernel/seccomp.h"

struct native_state *native_state_new(const struct plan *plan)
{
	struct native_state *native = mem_alloc(sizeof(*native));

	*native = (struct native_state){ rootfs_new(), .entry_fd = -1 };
	if (plan->boundary.rung == RUNG_SOCKET_BROKER)
		native->broker = broker_new();
	return native;
}

int native_pre_fork(const struct plan *plan, void *state, struct error *err)
{
	struct native_state *native = state;

	return rootfs_clone_mounts(&native->rootfs, plan, err);
}

void native_post_fork(const struct plan *plan, void *state)
{
	struct native_state *native = state;

	rootfs_close_mounts(&native->rootfs, plan);
}

int native_build_rootfs(const struct plan *plan, void *state, struct error *err)
{
	struct native_state *native = state;

	return rootfs_build(&native->rootfs, plan, err);
}

static const struct fd_list *listener_fds(const void *state)
{
	const struct native_state *native = state;

	return &native->notify;
}

static void handle(const struct plan *plan, void *state, int listener)
{
	const struct native_state *native = state;

	notify_handle(plan, native->broker, listener);
}

static int resume_fd(const void *state)
{
	const struct native_state *native = state;

	return native->broker ? broker_poll_fd(native->broker) : -1;
}

static void resume(void *state, int listener)
{
	const struct native_state *native = state;

	broker_resume(native->broker, listener);
}

static void close_broker(void *state)
{
	const struct native_state *native = state;

	if (native->broker)
		broker_close(native->broker);
}

const struct listener_ops native_listener = {
	.obstacle = notify_obstacle,
	.fds = listener_fds,
	.handle = handle,
	.remount = remount_copies,
	.resume_fd = resume_fd,
	.resume = resume,
	.close = close_broker,
};

int native_drop_privileges(const struct plan *plan, void *state, struct error *err)
{
	(void)state;
	return isolate_drop_privileges(plan, err);
}

int native_landlock_network(const struct plan *plan, void *state, struct error *err)
{
	(void)state;
	return landlock_rules_apply_network(plan, err);
}

int native_landlock(const struct plan *plan, void *state, struct error *err)
{
	(void)state;
	return landlock_rules_apply(plan, err);
}

int native_seccomp(const struct plan *plan, void *state, struct error *err)
{
	struct native_state *native = state;

	return seccomp_filter_apply(plan, &native->notify, err);
}
