/* The table of tools, and the look-ups that go with it. Runs in the supervisor. */
#include "sandbox/plan/tools.h"

#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/text.h"

/* clang-format off */
static const char npm_keys[] =
	"registry @*:registry replace-registry-host strict-ssl ignore-scripts engine-strict "
	"legacy-peer-deps strict-peer-deps save save-exact save-prefix package-lock lockfile-version "
	"omit include audit audit-level fund update-notifier progress loglevel color offline "
	"prefer-offline prefer-online fetch-* maxsockets before min-release-age minimum-release-age* "
	"prefix install-links install-strategy node-linker shamefully-hoist auto-install-peers "
	"strict-peer-dependencies disturl *_mirror init-author-* init-license init-version";
static const char pnpm_keys[] =
	"registry registries.* strictSsl ignoreScripts saveExact savePrefix minimumReleaseAge* "
	"nodeLinker shamefullyHoist autoInstallPeers strictPeerDependencies engineStrict";
static const char yarn_keys[] =
	"npmRegistryServer npmPublishRegistry npmScopes.*.npmRegistryServer "
	"npmScopes.*.npmPublishRegistry unsafeHttpWhitelist enableStrictSsl enableScripts "
	"enableTelemetry enableGlobalCache nodeLinker defaultSemverRangePrefix npmMinimalAgeGate";
static const char pip_keys[] =
	"*.index *.index?url *.extra?index?url *.no?index *.find?links *.trusted?host *.timeout "
	"*.default?timeout *.retries *.require?virtualenv *.require?hashes *.only?binary *.no?binary "
	"*.prefer?binary *.pre *.user *.break?system?packages *.disable?pip?version?check "
	"*.no?cache?dir *.progress?bar *.format *.uploaded?prior?to";
static const char uv_keys[] =
	"index.name index.url index.default index.explicit index.format index-url extra-index-url "
	"index-strategy no-index find-links allow-insecure-host native-tls system-certs offline "
	"python-preference python-downloads python-install-mirror exclude-newer resolution prerelease "
	"link-mode compile-bytecode no-build no-binary required-version pip.index-url "
	"pip.extra-index-url pip.find-links pip.no-index pip.require-hashes pip.only-binary";
static const char conda_keys[] =
	"channels default_channels custom_channels.* custom_multichannels.* channel_alias "
	"channel_priority ssl_verify offline solver auto_activate* changeps1 show_channel_urls";
static const char cargo_keys[] =
	"registry.default registries.*.index registries.*.protocol source.*.replace-with "
	"source.*.registry source.*.local-registry source.*.directory source.*.git source.*.branch "
	"source.*.tag source.*.rev net.retry net.offline net.git-fetch-with-cli http.timeout "
	"http.multiplexing http.check-revoke alias.* build.jobs build.target build.rustflags "
	"build.rustdocflags build.incremental target.*.linker target.*.rustflags profile.* term.* "
	"resolver.* cargo-new.vcs";
static const char go_keys[] =
	"GOPROXY GONOPROXY GOPRIVATE GOSUMDB GONOSUMDB GOINSECURE GOVCS GOFLAGS GOTOOLCHAIN "
	"GO111MODULE GOOS GOARCH GOAMD64 GOEXPERIMENT CGO_ENABLED";
static const char maven_keys[] =
	"offline interactiveMode pluginGroups.pluginGroup activeProfiles.activeProfile "
	"mirrors.mirror.id mirrors.mirror.name mirrors.mirror.url mirrors.mirror.mirrorOf* "
	"mirrors.mirror.layout mirrors.mirror.blocked profiles.profile.id "
	"profiles.profile.activation.* profiles.profile.repositories.repository.* "
	"profiles.profile.pluginRepositories.pluginRepository.* "
	"profiles.profile.properties.maven.compiler.* profiles.profile.properties.project.build.*";
static const char mise_keys[] =
	"tools.* alias.* tool_alias.* min_version settings.experimental settings.*version_file* "
	"settings.*auto_install settings.disable_* settings.enable_tools settings.offline "
	"settings.trusted_config_paths settings.paranoid settings.lockfile settings.jobs "
	"settings.*.compile settings.*.mirror_url settings.python.uv_venv_auto";

const struct known_tool known_tools[] = {
	{ "npm",
	  .variables = "NPM_CONFIG_REGISTRY NPM_CONFIG_@*:REGISTRY NPM_CONFIG_STRICT?SSL "
		       "NPM_CONFIG_IGNORE?SCRIPTS NPM_CONFIG_*OFFLINE NPM_CONFIG_AUDIT NPM_CONFIG_FUND "
		       "NPM_CONFIG_UPDATE?NOTIFIER COREPACK_NPM_REGISTRY",
	  .family = "NPM_* NODE_* COREPACK_*",
	  .paths = "NODE_EXTRA_CA_CERTS NPM_CONFIG_CAFILE npm_config_cafile",
	  .files = { { { ".npmrc", "NPM_CONFIG_USERCONFIG", NULL }, SYNTAX_PAIRS, npm_keys, "cafile" } } },
	{ "pnpm",
	  .variables = "PNPM_CONFIG_REGISTRY", .family = "PNPM_*",
	  .files = { { { .path = ".config/pnpm/rc" }, SYNTAX_PAIRS, npm_keys, "cafile" },
		     { { .path = ".config/pnpm/config.yaml" }, SYNTAX_YAML, pnpm_keys, "cafile" } } },
	{ "yarn",
	  .variables = "YARN_REGISTRY YARN_NPM_REGISTRY_SERVER YARN_ENABLE_TELEMETRY YARN_ENABLE_SCRIPTS",
	  .family = "YARN_*", .paths = "YARN_CAFILE YARN_HTTPS_CA_FILE_PATH",
	  .files = { { { .path = ".yarnrc" }, SYNTAX_WORDS,
		       "registry @*:registry strict-ssl ignore-scripts save-prefix lastUpdateCheck", "cafile" },
		     { { .path = ".yarnrc.yml" }, SYNTAX_YAML, yarn_keys, "httpsCaFilePath caFilePath" } } },
	{ "bun",
	  .variables = "BUN_CONFIG_REGISTRY", .family = "BUN_*",
	  .files = { { { ".bunfig.toml", "XDG_CONFIG_HOME", ".bunfig.toml" }, SYNTAX_TOML,
		       "telemetry install.registry install.registry.url install.scopes.*.url "
		       "install.exact install.minimumReleaseAge", "install.cafile" } } },
	{ "deno", .variables = "JSR_URL DENO_TLS_CA_STORE", .family = "DENO_*", .paths = "DENO_CERT" },
	{ "pip",
	  .variables = "PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_NO_INDEX PIP_FIND_LINKS PIP_TRUSTED_HOST "
		       "PIP_*TIMEOUT PIP_RETRIES PIP_REQUIRE_* PIP_ONLY_BINARY PIP_NO_BINARY "
		       "PIP_BREAK_SYSTEM_PACKAGES PIP_DISABLE_PIP_VERSION_CHECK PYTHONNOUSERSITE",
	  .family = "PIP_* TWINE_* POETRY_* PDM_*",
	  .paths = "PIP_CERT REQUESTS_CA_BUNDLE HTTPLIB2_CA_CERTS",
	  .files = { { { .path = ".pip/pip.conf" }, SYNTAX_SECTIONS, pip_keys, "*.cert" },
		     { { .path = "Library/Application Support/pip/pip.conf" }, SYNTAX_SECTIONS, pip_keys, "*.cert" },
		     { { ".config/pip/pip.conf", "PIP_CONFIG_FILE", NULL }, SYNTAX_SECTIONS, pip_keys, "*.cert" },
		     { { .path = ".pypirc" }, .syntax = SYNTAX_PRIVATE },
		     { { .path = ".config/pypoetry/auth.toml" }, .syntax = SYNTAX_PRIVATE } } },
	{ "uv",
	  .variables = "UV_INDEX UV_DEFAULT_INDEX UV_INDEX_URL UV_EXTRA_INDEX_URL UV_INDEX_STRATEGY "
		       "UV_FIND_LINKS UV_INSECURE_HOST UV_NATIVE_TLS UV_OFFLINE UV_EXCLUDE_NEWER UV_PYTHON "
		       "UV_PYTHON_PREFERENCE UV_PYTHON_DOWNLOADS UV_PYTHON_INSTALL_MIRROR UV_LINK_MODE "
		       "UV_*MANAGED_PYTHON UV_FROZEN UV_LOCKED UV_NO_SYNC UV_NO_CONFIG",
	  .family = "UV_*",
	  .files = { { { ".config/uv/uv.toml", "UV_CONFIG_FILE", NULL }, SYNTAX_TOML, uv_keys, NULL },
		     { { .path = ".config/uv/.python-version" }, SYNTAX_WORDS, "*", NULL } },
	  .roots = { { { ".local/share/uv/python", "UV_PYTHON_INSTALL_DIR", NULL }, "uv", ".", ".", 1 } } },
	{ "conda",
	  .variables = "CONDA_CHANNELS CONDA_CHANNEL_ALIAS CONDA_DEFAULT_ENV", .family = "CONDA_*",
	  .files = { { { ".condarc", "CONDARC", NULL }, SYNTAX_YAML, conda_keys, "ssl_verify" } },
	  .roots = { { .place = { .path = "miniconda3" } }, { .place = { .path = "anaconda3" } },
		     { .place = { .path = "miniforge3" } }, { .place = { .path = ".conda/envs" } },
		     { .place = { "micromamba", "MAMBA_ROOT_PREFIX", NULL } } } },
	{ "other sources of Python",
	  .roots = { { .place = { ".rye/py", "RYE_HOME", "py" } },
		     { .place = { .path = ".local/share/pdm/python" } },
		     { .place = { .path = ".local/share/pypoetry/python" } } } },
	{ "cargo",
	  .variables = "CARGO_REGISTRY_DEFAULT CARGO_REGISTRIES_*_INDEX CARGO_REGISTRIES_*_PROTOCOL "
		       "CARGO_NET_OFFLINE CARGO_NET_RETRY CARGO_NET_GIT_FETCH_WITH_CLI",
	  .family = "CARGO_*", .paths = "CARGO_HTTP_CAINFO",
	  .files = { { { ".cargo/config.toml", "CARGO_HOME", "config.toml" }, SYNTAX_TOML, cargo_keys, "http.cainfo" },
		     { { ".cargo/config", "CARGO_HOME", "config" }, SYNTAX_TOML, cargo_keys, "http.cainfo" },
		     { { ".cargo/credentials.toml", "CARGO_HOME", "credentials.toml" }, .syntax = SYNTAX_PRIVATE },
		     { { ".cargo/credentials", "CARGO_HOME", "credentials" }, .syntax = SYNTAX_PRIVATE } } },
	{ "rustup",
	  .variables = "RUSTUP_TOOLCHAIN RUSTUP_DIST_SERVER RUSTUP_UPDATE_ROOT",
	  .roots = { { { ".rustup", "RUSTUP_HOME", NULL }, "rustup", ".", NULL, 0 } } },
	{ "go",
	  .variables = go_keys, .family = "GOAUTH", .prefixes = "GOROOT",
	  .files = { { { ".config/go/env", "GOENV", NULL }, SYNTAX_PAIRS, go_keys, NULL },
		     { { .path = "Library/Application Support/go/env" }, SYNTAX_PAIRS, go_keys, NULL } } },
	{ "java",
	  .variables = "MVNW_REPOURL", .family = "MAVEN_* MVNW_* ORG_GRADLE_PROJECT_*",
	  .prefixes = "JAVA_HOME",
	  .files = { { { .path = ".m2/settings.xml" }, SYNTAX_XML, maven_keys, NULL },
		     { { ".gradle/gradle.properties", "GRADLE_USER_HOME", "gradle.properties" }, SYNTAX_PAIRS,
		       "org.gradle.daemon org.gradle.parallel org.gradle.caching org.gradle.workers.max "
		       "org.gradle.configuration-cache org.gradle.console", NULL },
		     { { ".gradle/init.gradle", "GRADLE_USER_HOME", "init.gradle" }, .syntax = SYNTAX_PRIVATE },
		     { { ".gradle/init.d", "GRADLE_USER_HOME", "init.d" }, .syntax = SYNTAX_PRIVATE } } },
	{ "ruby",
	  .variables = "RBENV_VERSION BUNDLE_MIRROR__*", .family = "BUNDLE_* GEM_*",
	  .paths = "BUNDLE_SSL_CA_CERT",
	  .files = { { { ".bundle/config", "BUNDLE_USER_CONFIG", NULL }, .syntax = SYNTAX_PRIVATE },
		     { { .path = ".gemrc" }, .syntax = SYNTAX_PRIVATE },
		     { { .path = ".gem/credentials" }, .syntax = SYNTAX_PRIVATE } },
	  .roots = { { { ".rbenv", "RBENV_ROOT", NULL }, "rbenv",
		       "bin libexec shims versions version plugins rbenv.d", "versions", 1 } } },
	{ "mise",
	  .variables = "MISE_*_VERSION MISE_ENV MISE_OFFLINE MISE_TRUSTED_CONFIG_PATHS MISE_EXPERIMENTAL",
	  .family = "MISE_*",
	  .files = { { { ".config/mise/config.toml", "MISE_GLOBAL_CONFIG_FILE", NULL }, SYNTAX_TOML, mise_keys, NULL },
		     { { ".config/mise/config.toml", "MISE_CONFIG_DIR", "config.toml" }, SYNTAX_TOML, mise_keys, NULL },
		     { { ".config/mise/conf.d", "MISE_CONFIG_DIR", "conf.d" }, .syntax = SYNTAX_PRIVATE },
		     { { .path = ".config/mise.toml" }, SYNTAX_TOML, mise_keys, NULL },
		     { { .path = ".mise.toml" }, SYNTAX_TOML, mise_keys, NULL },
		     { { .path = "mise.toml" }, SYNTAX_TOML, mise_keys, NULL } },
	  .roots = { { { ".local/share/mise", "MISE_DATA_DIR", NULL }, "mise", "installs plugins shims", "installs", 2 } } },
	{ "asdf",
	  .variables = "ASDF_*_VERSION",
	  .files = { { { .path = ".tool-versions" }, SYNTAX_WORDS, "*", NULL },
		     { { ".asdfrc", "ASDF_CONFIG_FILE", NULL }, SYNTAX_PAIRS,
		       "legacy_version_file use_release_candidates concurrency", NULL } },
	  .roots = { { { ".asdf", "ASDF_DATA_DIR", NULL }, "asdf",
		       "bin lib installs plugins shims asdf.sh defaults version.txt", "installs", 2 } } },
	{ "pyenv",
	  .variables = "PYENV_VERSION",
	  .files = { { { .path = ".python-version" }, SYNTAX_WORDS, "*", NULL } },
	  .roots = { { { ".pyenv", "PYENV_ROOT", NULL }, "pyenv",
		       "bin libexec shims versions version plugins pyenv.d", "versions", 1 } } },
	{ "nvm",
	  .variables = "NVM_NODEJS_ORG_MIRROR", .family = "NVM_*",
	  .files = { { { .path = ".nvmrc" }, SYNTAX_WORDS, "*", NULL } },
	  .roots = { { { ".nvm", "NVM_DIR", NULL }, NULL, "nvm.sh nvm-exec alias versions", "versions", 2 } } },
	{ "certificates",
	  .paths = "SSL_CERT_FILE SSL_CERT_DIR CURL_CA_BUNDLE GIT_SSL_CAINFO GIT_SSL_CAPATH "
		   "GIT_PROXY_SSL_CAINFO AWS_CA_BUNDLE NIX_SSL_CERT_FILE HEX_CACERTS_PATH COMPOSER_CAFILE "
		   "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE PERL_LWP_SSL_CA_FILE" },
	{ "netrc", .files = { { { ".netrc", "NETRC", NULL }, .syntax = SYNTAX_PRIVATE } } },
	{ "the dynamic linker", .paths = "LD_LIBRARY_PATH" },
	{ "terminfo",
	  .paths = "TERMINFO TERMINFO_DIRS",
	  .roots = { { { ".terminfo", "TERMINFO", NULL }, "sh", ".", NULL, 0 } } },
	{ "opt-outs",
	  .variables = "DO_NOT_TRACK DISABLE_TELEMETRY *_TELEMETRY_DISABLED *_TELEMETRY_OPTOUT "
		       "*_DISABLE_TELEMETRY *_NO_ANALYTICS SCARF_ANALYTICS CHECKPOINT_DISABLE "
		       "OTEL_SDK_DISABLED NO_UPDATE_NOTIFIER" },
	{ .name = NULL },
};
/* clang-format on */

const struct tool_place tool_python_user_base = { ".local", "PYTHONUSERBASE", NULL };

bool tool_matches(const char *patterns, const char *name)
{
	char pattern[128];

	/*
	 * This runs for each variable and each tool, so it allocates nothing, and passes over a
	 * pattern that starts with another letter.
	 */
	for (const char *at = patterns; at && *at; at += strspn(at, " ")) {
		const char *start = at;
		const size_t length = strcspn(at, " ");

		at += length;
		if (length >= sizeof(pattern))
			return false;
		if (isalpha((unsigned char)*start) && strncasecmp(start, name, 1) != 0)
			continue;
		memcpy(pattern, start, length);
		pattern[length] = '\0';
		if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

/* npm takes its variables in either case. */
static const char *absolute_value(const struct strv *env, const char *name)
{
	const char *prefix = mem_printf("%s=/", name);

	strv_foreach(entry, env)
		if (text_after(entry, prefix) ||
		    (text_after(name, "NPM_") && strncasecmp(entry, prefix, strlen(prefix)) == 0))
			return entry + strlen(name) + 1;
	return NULL;
}

const char *tool_locate(const struct tool_place *place, const struct strv *env, const char *home)
{
	static const char *const bases[][2] = { { ".config/", "XDG_CONFIG_HOME" },
						{ ".local/share/", "XDG_DATA_HOME" } };
	const char *moved = place->variable ? absolute_value(env, place->variable) : NULL;

	if (moved)
		return place->beneath ? path_join(moved, place->beneath) : moved;
	for (size_t i = 0; i < COUNT(bases); i++) {
		const char *rest = text_after(place->path, bases[i][0]);
		const char *base = rest ? absolute_value(env, bases[i][1]) : NULL;

		if (base)
			return path_join(base, rest);
	}
	return path_join(home, place->path);
}

const struct strv *tool_caller_environment(void)
{
	struct strv *env = mem_alloc(sizeof(*env));

	for (char **entry = environ; *entry; entry++)
		strv_push(env, *entry);
	return env;
}

struct strv tool_python_sites(const char *base)
{
	const struct strv names = file_list(path_join(base, "lib"));
	struct strv sites = { 0 };

	strv_foreach(name, &names) {
		const char *site = mem_printf("lib/%s/site-packages", name);

		if (tool_matches("python3.[0-9] python3.[0-9][0-9] python3.[0-9][0-9]t", name) &&
		    path_is_directory(path_join(base, site)))
			strv_push(&sites, site);
	}
	return sites;
}
