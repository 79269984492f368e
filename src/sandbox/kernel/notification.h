/*
 * One system call of the command's that seccomp has referred to the supervisor. The caller waits
 * for the answer, but its other threads can change the arguments' memory at any moment.
 */
#pragma once

#include <linux/seccomp.h>

#include "sandbox/plan/plan.h"

/* What a handler returns, where it does not return the call's result: 0 or a negative errno. */
enum {
	NOTIFICATION_CONTINUE = 1, /* The kernel makes the call, under the command's own rules. */
	NOTIFICATION_TAKEN,	   /* The handler has sent the answer, or will send it later. */
};

struct notification {
	const struct plan *plan;
	struct broker *broker;
	int listener;
	struct seccomp_notif request;
};

uint64_t notification_argument(const struct notification *call, int index);
/* Copies the caller's memory. It fails for an undumpable caller, and under Yama's modes 2 and 3. */
bool notification_read(const struct notification *call, uint64_t address, void *bytes,
		       size_t length);
/* Whether the caller still waits, which shows that its process id has not been reused. */
bool notification_is_valid(const struct notification *call);
/* Sends what a handler returned for the notification `id`. */
void notification_answer(int listener, uint64_t id, int answer);
