/* Adds a Mac's system trees and accounts to a plan. Runs in the supervisor. */
#include <pwd.h>

#include "base/host.h"
#include "sandbox/plan/builder.h"

#define ROOT_CERTIFICATES "/etc/ssl/cert.pem"

/*
 * This never grants all of /System, beneath which every user's files are mounted, nor the keychains
 * in /Library.
 */
/* clang-format off */
static const char *const trees[] = {
	"/usr", "/bin", "/sbin", "/etc", "/opt", "/nix/store", "/etc/resolv.conf",
	/* The loader, its shared cache and the frameworks. */
	"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
	"/System/iOSSupport", "/Library/Apple", "/var/db/dyld", "/var/db/timezone",
	/* /bin/sh, and git, cc and python3 in /usr/bin, only hand over to what these select. */
	"/var/select", "/var/select/developer_dir", "/var/db/xcode_select_link",
	"/Library/Developer", "/Applications/Xcode.app",
	"/Library/Preferences/com.apple.dt.Xcode.plist",
	"/Library/Frameworks", "/Library/Java", "/Library/Perl", "/Library/Python", "/Library/Ruby",
	NULL,
};
/* clang-format on */

void system_grant(struct plan_builder *builder)
{
	rules_add_system(builder, trees);
	/*
	 * Without SSL_CERT_FILE some TLS libraries ask the keychain's server for the root
	 * certificates, and a run cannot reach that server.
	 */
	if (!env_get(&builder->plan->env, "SSL_CERT_FILE") && path_exists(ROOT_CERTIFICATES))
		plan_set_env(builder->plan, "SSL_CERT_FILE", ROOT_CERTIFICATES,
			     origin_cordon("cordon"));
}

/* Seatbelt's right to read a tree gives none to connect to a socket in it: no mask is needed. */
void system_hide_sockets(struct plan_builder *builder)
{
	(void)builder;
}

int identity_choose(struct plan_builder *builder)
{
	const struct passwd *user = getpwuid(host()->uid);

	builder->plan->identity = (struct identity){
		.uid = host()->uid,
		.gid = host()->gid,
		.name = user ? mem_dup(user->pw_name) : "agent",
	};
	return 0;
}

/* A run on a Mac has no root directory of its own, so only variables can adapt programs. */
void system_inject_files(struct plan_builder *builder)
{
	if (!builder->request->scratch && builder->plan->boundary.confinement != CONFINEMENT_NONE)
		environment_point_at_temporary(builder->plan);
}
