/*
 * Where a setting, a rule or a variable came from. Decisions depend on the kind alone; the label is
 * for people. Used by the supervisor while it plans.
 */
#pragma once

#include <stdbool.h>

enum origin_kind {
	ORIGIN_CORDON,	    /* cordon chose it, as it does the seat and git's protections. */
	ORIGIN_FLAG,	    /* The command line. */
	ORIGIN_WORKSPACE,   /* The workspace's .cordon.yaml. */
	ORIGIN_USER,	    /* The user's config.yaml, or the file that --config names. */
	ORIGIN_SYSTEM_FILE, /* /etc/cordon/config.yaml. */
	ORIGIN_VENDOR,	    /* A vendor's profile. */
	ORIGIN_SYSTEM_TREE, /* One of the system's own directories, such as /usr. */
};

struct origin {
	enum origin_kind kind;
	const char *label; /* Shown in messages and JSON: "--read", "FILE:LINE", "seat". */
};

/* The origin of something that cordon chose, for the reason in `label`. */
struct origin origin_cordon(const char *label);
/* Whether a person asked for it, with a flag or in a configuration file. */
bool origin_is_asked(struct origin origin);
