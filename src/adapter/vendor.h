/*
 * A vendor is an agent CLI that a YAML profile describes. These functions find its profile and its
 * installed files, and build its command line. They run in the supervisor or a measurement worker,
 * and none of them starts the vendor. docs/reference/profiles.md gives the profile's format.
 */
#pragma once

#include "adapter/index.h"
#include "base/document.h"
#include "sandbox/plan/request.h"

enum { VENDOR_FILE_LIMIT = 100000, VENDOR_SETTINGS_LIMIT = 1 << 20 };

/* The API that a vendor uses to call its model. Only the `proc` profile has none. */
enum wire { WIRE_NONE, WIRE_CHAT, WIRE_RESPONSES, WIRE_MESSAGES, WIRE_GEMINI };

/* The profile's spelling of each enum wire. The list ends in NULL. */
extern const char *const wire_names[];

/* Where a profile's file is, in the order of the search. */
enum profile_source { PROFILE_USER, PROFILE_SYSTEM, PROFILE_BUILT_IN };

/* The name of each enum profile_source. The list ends in NULL. */
extern const char *const profile_source_names[];

struct vendor {
	const char *name;
	const char *digest;  /* The digest of the text of all of `files`. */
	const char *command; /* What a user types; NULL for `proc`. */
	const char *helper;  /* A built-in backend's program, in libexec; otherwise NULL. */
	enum wire wire;
	/*
	 * The name of the tool through which the model runs a shell command. If it is NULL, the
	 * scripted model answers with text alone, and the vendor itself runs the turn's `command`
	 * and prints its output.
	 */
	const char *shell_tool;
	/* The tool that the model must call to end a turn, and its arguments as JSON; or NULL. */
	const char *finish_tool, *finish_arguments;
	/*
	 * The vendor has a sandbox of its own, so it is measured with that sandbox both on and off.
	 */
	bool has_sandbox;
	/*
	 * The vendor's sandbox, if any, can be told to allow writes to a turn's `directory`. If it
	 * cannot, the target of the `outside` check must lie in the vendor's workspace.
	 */
	bool takes_directory;
	/* Directories to create in each directory that the vendor's sandbox is told to allow. */
	struct strv premade;
	/* The hosts that a run may reach through the door (the egress proxy). */
	struct strv hosts;
	/* Directories in its home from which it runs newer copies of itself. */
	struct strv updates;
	struct strv watch; /* The settings files that it obeys. See struct adaptation. */
	struct strv files; /* The profile's own file, and then each that it extends. */
	const struct profile_layers *layers;
	const struct node *profile; /* The layers, merged. */
};

/* Returns the sorted names of the built-in, system and user profiles, without parsing any. */
struct strv vendor_names(void);
/*
 * Loads a profile by its name or its command. An unknown name is a usage error that lists the known
 * ones. Returns NULL on failure.
 */
const struct vendor *vendor_find(const char *name, struct error *err);
/* Parses and validates a profile's `text`. `file` is used in errors. Returns NULL on failure. */
const struct vendor *vendor_parse(const char *name, const char *file, const struct buf *text,
				  struct error *err);
/*
 * Returns the vendor as its profile describes `version`, with the entries of `versions` whose range
 * holds it. The other functions that return a vendor apply no range.
 */
const struct vendor *vendor_for_version(const struct vendor *base, const char *version);
/* Tells where the profile's own file is. */
enum profile_source vendor_source(const struct vendor *vendor);
/* Returns the user's file for the profile `name` if another file hides it, or else NULL. */
const char *vendor_outranked_file(const char *name);
/*
 * Finds the vendor that the command `word` belongs to, by its name or by the file that it resolves
 * to. Sets `*vendor` to NULL for any other command. Fails if the command may belong to a profile
 * that cannot be loaded.
 */
int vendor_recognise(const char *word, const char *workdir, const struct vendor **vendor,
		     struct error *err);
/* Does as vendor_recognise() for the command `name`, whose program has the real path `real`. */
int vendor_owner(const struct profile_index *index, const char *name, const char *real,
		 const struct vendor **vendor, struct error *err);
/* Finds the vendor whose program on PATH has the same contents as the file `real`, if any. */
int vendor_original(const struct profile_index *index, const char *real,
		    const struct vendor **vendor, struct error *err);
/* Returns a new reference to the arguments with which the shell tool runs `command`. */
json_t *vendor_shell_arguments(const struct vendor *vendor, const char *command);

#define VENDOR_VERSION_UNKNOWN "unknown"

struct installation {
	/* The absolute path. It is NULL for `proc`, whose `files` are empty. */
	const char *program;
	/*
	 * The version from package.json or vendor_learn_version(), or else VENDOR_VERSION_UNKNOWN.
	 */
	const char *version;
	bool version_stated; /* The version came from package.json, or is cordon's own. */
	/* The real paths of its files and directories, which `stamp` and the digest cover. */
	struct strv own;
	/*
	 * The paths in `own` as they were spelled, links included, and the interpreter. These are
	 * granted to the run, and vendor_check_custody() checks them.
	 */
	struct strv files;
	/* A hash of file metadata that changes whenever a file in `own` does. */
	const char *stamp;
};

/* Tells whether the real path `real` is this vendor's program, by its name or its npm package. */
bool vendor_owns(const struct vendor *vendor, const char *real);
/*
 * Finds `word` as a shell would, or the vendor's command if `word` is NULL, and fills
 * `installation`. `err->errnum` is ENOENT if the program is not installed.
 */
int vendor_locate(const struct vendor *vendor, const char *word, const char *workdir,
		  struct installation *installation, struct error *err);
/*
 * Checks the ownership and permissions of the installation and the profile with custody_check().
 * Call it before any turn that runs the vendor with no file confinement.
 */
int vendor_check_custody(const struct vendor *vendor, const struct installation *installation,
			 const struct strv *writable, struct error *err);
/*
 * Returns the digest of the contents of the installation's `own` files, or NULL on failure. The
 * digest does not depend on where they are installed. It is computed once for each stamp and then
 * cached.
 */
const char *vendor_digest(const struct installation *installation, struct error *err);

/* Fills the request's `argv` and `adaptation` so that the vendor prints its version. */
void vendor_adapt_version(const struct vendor *vendor, const struct installation *installation,
			  struct request *request);
/* Sets the version from the vendor's `output`, if that holds one, and caches it for this stamp. */
void vendor_learn_version(struct installation *installation, const char *output);

struct handed_grant;
struct policy_shape;

/* A turn is one non-interactive run of the vendor against cordon's scripted model. */
struct vendor_turn {
	const char *url; /* "http://127.0.0.1:PORT", with no path. */
	const char *key; /* A dummy API key. */
	const char *prompt;
	const char *command; /* The shell command that the model will ask for. */
	bool sandbox;	     /* Whether the vendor's own sandbox is on. */
	/* An extra directory that the vendor's sandbox must let it write, or NULL. */
	const char *directory;
	const char *hook; /* The program that the profile's `side_channel` is to run, or NULL. */
	const struct handed_grant *handed; /* For the vendor's sandbox, if that is on; or NULL. */
	/*
	 * If set, the turn has this shape's tools and permissions, as a user's run would. Otherwise
	 * it has the profile's `permissions.grant`.
	 */
	const struct policy_shape *as_user;
};

/*
 * Fills `argv` and `adaptation` for a turn, with no allowed hosts and none of the user's variables.
 */
void vendor_adapt_turn(const struct vendor *vendor, const struct installation *installation,
		       const struct vendor_turn *turn, struct request *request);
/* Returns the command that must run before `turn`, in the same home. It is empty if there is none.
 */
struct strv vendor_setup_command(const struct vendor *vendor,
				 const struct installation *installation,
				 const struct vendor_turn *turn);

/* The state of the vendor's own sandbox, according to the user's arguments, variables and files. */
struct vendor_sandbox_state {
	bool sandbox;	    /* Whether the vendor's own sandbox would be on. */
	const char *source; /* The argument or file that says so; NULL for the vendor's default. */
	bool in_workspace;  /* `source` is a file in the workspace. */
	bool fixed;	    /* Nothing that cordon can set overrides `source`. */
	/* Some settings could not be read, so cordon must set the state explicitly. */
	bool unreadable;
	/* A workspace file that turns the sandbox off and is overridden, or NULL. */
	const char *overruled;
	/*
	 * The command is one such as `login`, which starts no agent, so its sandbox is left alone.
	 */
	bool is_subcommand;
};

/* Fills `sandbox_state` from the request's `settings`, `workdir` and `argv`. */
int vendor_detect_sandbox(const struct vendor *vendor, const struct request *request,
			  struct vendor_sandbox_state *sandbox_state, struct error *err);
/*
 * Turns the user's `argv` into the one to launch, and fills `adaptation`. Sets the vendor's sandbox
 * to `sandbox`, or refuses if it cannot, and passes on --tools and the budgets. Adds to `notes` and
 * `gate_record`, and shortens the deadline in `settings` to --max-time.
 */
int vendor_adapt_run(const struct vendor *vendor, const struct installation *installation,
		     const struct vendor_sandbox_state *sandbox_state, bool sandbox,
		     struct request *request, struct error *err);
/* Reports the gap that the vendor can use a tool which --tools leaves out. */
void vendor_report_undenied(const struct vendor *vendor, const char *tool, struct request *request);
/*
 * Looks for a bypass (an option such as --yolo that turns off the vendor's permission checks) in
 * the request's arguments, variables and settings files. Refuses with `bypass-refused` if the
 * request's `settings` or `boundary` forbid one, and then also if a settings file cannot be
 * understood. Otherwise records each in `gate_record`.
 */
int vendor_check_bypass(const struct vendor *vendor, struct request *request, struct error *err);
/* Returns the setting that makes `bypass` `never`, or NULL. */
const struct setting *vendor_bypass_ban(const struct settings *settings);
