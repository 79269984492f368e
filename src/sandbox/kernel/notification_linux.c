/* Reads a seccomp notification's arguments, and sends its answer. Runs in the supervisor. */
#include "sandbox/kernel/notification.h"

#include <errno.h>
#include <linux/audit.h>
#include <sys/ioctl.h>
#include <sys/uio.h>

/* In a 32-bit call the kernel ignores the upper half of a register, but reports all of it. */
uint64_t notification_argument(const struct notification *call, int index)
{
	const struct seccomp_data *data = &call->request.data;

	return data->arch & __AUDIT_ARCH_64BIT ? data->args[index] : (uint32_t)data->args[index];
}

bool notification_read(const struct notification *call, uint64_t address, void *bytes,
		       size_t length)
{
	const struct iovec ours = { bytes, length };
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process. */
	const struct iovec theirs = { (void *)(uintptr_t)address, length };

	return process_vm_readv((pid_t)call->request.pid, &ours, 1, &theirs, 1, 0) ==
	       (ssize_t)length;
}

/* A signal, such as the broker's alarm, can interrupt the wait for the listener's lock. */
static int ask_listener(int listener, unsigned long request, const void *argument)
{
	int result;

	do
		result = ioctl(listener, request, argument);
	while (result < 0 && errno == EINTR);
	return result;
}

bool notification_is_valid(const struct notification *call)
{
	return ask_listener(call->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &call->request.id) == 0;
}

void notification_answer(int listener, uint64_t id, int answer)
{
	const bool proceed = answer == NOTIFICATION_CONTINUE;
	struct seccomp_notif_resp response = {
		.id = id,
		.error = proceed ? 0 : answer,
		.flags = proceed ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0,
	};

	if (answer != NOTIFICATION_TAKEN)
		ask_listener(listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
