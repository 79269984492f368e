/*
 * Vendors: their YAML profiles, their installations, and their command lines. Nothing here runs a
 * vendor. docs/vendors.md gives the profile's format.
 */
#pragma once

#include "base/document.h"
#include "sandbox/plan/request.h"

enum { VENDOR_FILE_LIMIT = 100000, VENDOR_SETTINGS_LIMIT = 1 << 20 };

/* The API that a vendor speaks to its model. `proc` alone has none. */
enum wire { WIRE_NONE, WIRE_CHAT, WIRE_RESPONSES, WIRE_MESSAGES, WIRE_GEMINI };

extern const char *const wire_names[];

struct vendor {
	const char *name;
	const char *digest;  /* Of the profile's text. */
	const char *command; /* What a user types; NULL for `proc`. */
	const char *helper;  /* A built-in backend's program, in libexec; otherwise NULL. */
	enum wire wire;
	/* NULL if it has none: the model then answers with text alone, and the vendor runs
	 * turn.command itself and passes its output on. */
	const char *shell_tool;
	bool has_sandbox; /* Of its own, so that it has an "on" cell beside the "off" one. */
	/* Its sandbox can allow turn.directory. If not, `outside` must lie in its workspace. */
	bool takes_directory;
	struct strv
		premade;   /* Directories that must exist in each root that it is told to write. */
	struct strv hosts; /* Door rules. */
	const struct node *profile;
};

/* The profiles' names, sorted: built in, in /etc/cordon/vendors, and the user's. Reads none. */
struct strv vendor_names(void);
/* By a profile's name, or its command's. An unknown one is a usage error that lists the names. */
const struct vendor *vendor_find(const char *name, struct error *err);
const struct vendor *vendor_parse(const char *name, const char *file, const struct buf *text,
				  struct error *err);
/* Whose command `word` is, by its name or its real file. `*vendor` is NULL for a plain command. */
int vendor_recognise(const char *word, const char *workdir, const struct vendor **vendor,
		     struct error *err);
/* A new reference to the shell tool's arguments for running `command`. */
json_t *vendor_shell_arguments(const struct vendor *vendor, const char *command);

#define VENDOR_VERSION_UNKNOWN "unknown"

struct installation {
	const char *program; /* Absolute. NULL for `proc`, whose `files` are empty. */
	const char *version; /* As its files say, or as vendor_learn_version() did; or unknown. */
	bool version_stated; /* It is the first of those. */
	struct strv own;     /* Its real files and trees: what `stamp` and the digest cover. */
	struct strv files;   /* Those, the way to them, and its interpreter: what custody covers. */
	const char *stamp;   /* Changes whenever one of its own files does. Costs a stat each. */
};

/* Whether `real` is a program of this vendor's, by its name or its npm package. */
bool vendor_owns(const struct vendor *vendor, const char *real);
/* Finds `word` as a shell would, or with NULL the vendor's command. ENOENT if it is not there. */
int vendor_locate(const struct vendor *vendor, const char *word, const char *workdir,
		  struct installation *installation, struct error *err);
/* custody_check() on all its files. Call it before any turn that has no file boundary. */
int vendor_check_custody(const struct vendor *vendor, const struct installation *installation,
			 const struct strv *writable, struct error *err);
/* Of its own files' contents, wherever they lie. Slow once for each stamp, then remembered. */
const char *vendor_digest(const struct installation *installation, struct error *err);

/* For an unknown version: fills `argv` and `adaptation` to have the vendor print it. */
void vendor_adapt_version(const struct vendor *vendor, const struct installation *installation,
			  struct request *request);
/* Takes the version from what that printed, if it holds one, and remembers it for this stamp. */
void vendor_learn_version(struct installation *installation, const char *output);

/* One headless turn against the scripted model. */
struct vendor_turn {
	const char *url; /* "http://127.0.0.1:PORT", with no path. */
	const char *key;
	const char *prompt;
	const char *command;   /* The shell command that the model will ask for. */
	bool sandbox;	       /* The vendor's own. */
	const char *directory; /* One more that its sandbox must let it write. */
};

/* Fills `argv` and `adaptation`, with no hosts and none of the caller's variables. */
void vendor_adapt_turn(const struct vendor *vendor, const struct installation *installation,
		       const struct vendor_turn *turn, struct request *request);

/* What a user's command, variables and settings files say, given `settings`, `workdir`, `argv`. */
struct vendor_sandbox_state {
	bool sandbox;	    /* Whether the vendor's own sandbox would be on. */
	const char *source; /* The argument or file that says so; NULL for the vendor's default. */
	bool in_workspace;  /* That source is a file of the workspace's. */
	bool fixed;	    /* Nothing that cordon can set outranks that source. */
	bool unreadable;    /* Some file could not be read, so the state must be set. */
	const char *overruled; /* A workspace's file that would have turned the sandbox off. */
	bool is_subcommand; /* A subcommand such as `login`, which runs no agent and is left as it
			       is. */
};

int vendor_detect_sandbox(const struct vendor *vendor, const struct request *request,
			  struct vendor_sandbox_state *sandbox_state, struct error *err);
/*
 * Turns the user's `argv` into the one to launch, with the vendor's sandbox held at `sandbox` and
 * with --tools and the budgets, and fills `adaptation`. Adds to `notes` and `gate_record`, and
 * --max-time to the deadline in `settings`. Refuses a sandbox state that it cannot set.
 */
int vendor_adapt_run(const struct vendor *vendor, const struct installation *installation,
		     const struct vendor_sandbox_state *sandbox_state, bool sandbox,
		     struct request *request, struct error *err);
/*
 * Refuses with `bypass-refused` if the request's arguments, variables or settings files hold a
 * bypass that its `settings` and `boundary` forbid. Otherwise records those it found in
 * `gate_record`.
 */
int vendor_check_bypass(const struct vendor *vendor, struct request *request, struct error *err);
