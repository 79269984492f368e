/*
 * Implements `cordon image build`, in the cordon process. An image is a base, this machine's copy
 * of the vendor, and the programs and libraries that the vendor needs and the base lacks. Nothing
 * is downloaded, so a measurement's control turn on the host and its turn in the container run the
 * same bytes.
 */
#include <string.h>
#include <unistd.h>

#include "adapter/image.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/progress.h"
#include "base/text.h"
#include "sandbox/config/custody.h"
#include "sandbox/confine/container_engine.h"
#include "sandbox/plan/plan.h"
#include "sandbox/run/scratch.h"

enum { BUILD_MS = 30 * 60 * 1000, OUTPUT_LIMIT = 1 << 20 };

/*
 * The vendor is copied beneath this directory, because its path on the host may be covered in the
 * container by the run's /tmp or by a granted directory.
 */
#define VENDOR_ROOT "/opt/cordon/root"
#define PROGRAMS "/usr/local/bin"
#define ARCHIVE "files.tar"

/*
 * Vendors run these programs to sandbox and track their commands, and small base images lack them.
 */
static const char *const tools[] = { "bwrap", "socat", "ps" };
/* Some vendors do not start without a bundle of CA certificates. */
static const char *const trust_roots[] = { "/etc/ssl/certs/ca-certificates.crt",
					   "/etc/pki/tls/certs/ca-bundle.crt" };

struct build {
	const struct vendor *vendor;
	const struct installation *installation;
	const struct engine *engine;
	const char *base, *context;
	struct strv writable;
	struct strv programs; /* The host's programs to copy, besides the vendor's own. */
};

static const char *run_tool(const struct build *build, const char *name,
			    const struct strv *arguments, struct error *err)
{
	struct capture call = { &build->engine->env, .limit = OUTPUT_LIMIT,
				.timeout_ms = BUILD_MS };
	struct strv argv = { 0 };

	strv_push(&argv, custody_find(name, &build->writable, err));
	if (!*argv.at) {
		error_advise(err, "building an image needs it");
		return NULL;
	}
	strv_extend(&argv, arguments);
	if (process_capture(&argv, &call, err) < 0)
		return NULL;
	/* ldd fails on a script or a static program, which need no library. */
	if (call.status == 0 || text_equal(name, "ldd"))
		return buf_text(&call.out);
	error_set(err, "%s: %s", name, text_first_line(buf_text(&call.errors)));
	return NULL;
}

static void choose_programs(struct build *build)
{
	strv_foreach(file, &build->installation->files) {
		const char *real = path_resolve(file, NULL);

		if (real && !path_within_any(real, &build->installation->own))
			strv_push_once(&build->programs, file);
	}
	for (size_t i = 0; i < COUNT(tools); i++) {
		struct error missing;
		const char *tool = custody_find(tools[i], &build->writable, &missing);

		if (tool)
			strv_push_once(&build->programs, tool);
	}
}

/* Appends each symbolic link that is followed to resolve `path`, and then the file itself. */
static void add_with_links(struct strv *paths, const char *path)
{
	struct path_links links = { 0 };
	const char *real = path_resolve(path, &links);

	list_foreach(link, &links)
		strv_push_once(paths, link->path);
	if (real)
		strv_push_once(paths, real);
}

/* Removes from `paths` those that exist in the base image, by asking a shell in that image. */
static int keep_missing(const struct build *build, struct strv *paths, struct error *err)
{
	struct strv arguments = { 0 };

	strv_add(&arguments, "run", "--rm", "--pull=never", "--network=none", "--cap-drop=ALL",
		 "--entrypoint=/bin/sh", build->base, "-c",
		 "for f; do [ -e \"$f\" ] || [ -L \"$f\" ] || printf '%s\\n' \"$f\"; done", "sh",
		 NULL);
	strv_extend(&arguments, paths);
	const struct strv asked = *paths;
	const char *answer = engine_call(build->engine, &arguments, BUILD_MS, err);

	if (!answer)
		return error_advise(err, "the base must be a Linux image with /bin/sh");
	/*
	 * The base image is untrusted. Only paths that were asked about are kept, so that its
	 * answer cannot have another host file copied into the image.
	 */
	const struct strv missing = strv_split(answer, '\n');

	*paths = (struct strv){ 0 };
	strv_foreach(path, &asked)
		if (strv_has(&missing, path))
			strv_push(paths, path);
	return 0;
}

/* Appends the shared libraries that `program` needs, by the paths that ldd prints. */
static int add_libraries(const struct build *build, const char *program, struct strv *needs,
			 struct error *err)
{
	struct strv arguments = { 0 };

	strv_push(&arguments, program);
	const char *listing = run_tool(build, "ldd", &arguments, err);
	const struct strv lines = strv_split(listing, '\n');

	strv_foreach(line, &lines) {
		const char *start = strchr(line, '/'), *end = start ? strstr(start, " (0x") : NULL;

		if (end)
			strv_push_once(needs, mem_ndup(start, (size_t)(end - start)));
	}
	return listing ? 0 : -1;
}

/*
 * Finds the host's files that the base lacks. `missing` gets every path that is absent from the
 * base, and `paths` gets the links and real files to copy.
 */
static int find_lacking(const struct build *build, struct strv *missing, struct strv *paths,
			struct error *err)
{
	struct strv needs = { 0 }, asked = { 0 };

	strv_extend(&needs, &build->programs);
	for (size_t i = 0; i < COUNT(trust_roots); i++)
		strv_push(&needs, trust_roots[i]);
	if (add_libraries(build, build->installation->program, &needs, err) < 0)
		return -1;
	strv_foreach(program, &build->programs) {
		strv_push(&asked, path_join(PROGRAMS, path_name(program)));
		if (add_libraries(build, program, &needs, err) < 0)
			return -1;
	}
	strv_foreach(need, &needs) {
		strv_push_once(&asked, need);
		add_with_links(&asked, need);
	}
	if (keep_missing(build, &asked, err) < 0)
		return -1;
	*missing = asked;
	strv_foreach(need, &needs) {
		struct strv chain = { 0 };

		if (strv_has(missing, need))
			add_with_links(&chain, need);
		strv_foreach(path, &chain)
			if (strv_has(missing, path))
				strv_push_once(paths, path);
	}
	return 0;
}

/* Appends the absolute `paths` in `from` to the archive, beneath `to`. */
static int archive(const struct build *build, const char *from, const struct strv *paths,
		   const char *to, struct error *err)
{
	struct strv arguments = { 0 };

	strv_add(&arguments, "--append", "--hard-dereference", "--file",
		 path_join(build->context, ARCHIVE), "--owner=0", "--group=0",
		 "--mode=a+rX,go-w,ug-s", mem_printf("--transform=s,^\\.,.%s,S", to), "--directory",
		 from, NULL);
	strv_foreach(path, paths)
		strv_push(&arguments, mem_printf(".%s", path));
	return !paths->count || run_tool(build, "tar", &arguments, err) ? 0 : -1;
}

static int add_link(const struct build *build, const char *path, const char *target,
		    struct error *err)
{
	const char *staging = path_join(build->context, "links");
	const char *staged = mem_printf("%s%s", staging, path);
	struct strv paths = { 0 };

	strv_push(&paths, path);
	if (file_make_directories(path_parent(staged), err) < 0)
		return -1;
	if (symlink(target, staged) < 0)
		return error_sys(err, "symlink", staged);
	return archive(build, staging, &paths, "", err);
}

static int add_vendor(const struct build *build, struct error *err)
{
	const char *real = path_resolve(build->installation->program, NULL);
	struct strv chains = { 0 }, paths = { 0 };

	if (!real)
		return error_sys(err, "resolve", build->installation->program);
	strv_foreach(file, &build->installation->files)
		if (!strv_has(&build->programs, file))
			add_with_links(&chains, file);
	strv_extend(&paths, &build->installation->own);
	strv_foreach(path, &chains)
		if (!path_within_any(path, &build->installation->own))
			strv_push(&paths, path);
	if (archive(build, "/", &paths, VENDOR_ROOT, err) < 0 ||
	    add_link(build, PLAN_IMAGE_PROGRAM, mem_printf(VENDOR_ROOT "%s", real), err) < 0)
		return -1;
	return add_link(build, path_join(PROGRAMS, path_name(build->vendor->command)),
			PLAN_IMAGE_PROGRAM, err);
}

static int add_lacking(const struct build *build, struct error *err)
{
	struct strv missing = { 0 }, paths = { 0 };

	if (find_lacking(build, &missing, &paths, err) < 0 ||
	    archive(build, "/", &paths, "", err) < 0)
		return -1;
	strv_foreach(program, &build->programs) {
		const char *link = path_join(PROGRAMS, path_name(program));

		if (strv_has(&missing, program) && strv_has(&missing, link) &&
		    !strv_has(&paths, link) && add_link(build, link, program, err) < 0)
			return -1;
	}
	return 0;
}

static int assemble(const struct build *build, struct error *err)
{
	const char *recipe = mem_printf("FROM %s\nADD " ARCHIVE " /\n", build->base);
	const char *digest = vendor_digest(build->installation, err);
	struct strv arguments = { 0 };

	progress_step("copying %s and what it needs", build->vendor->name);
	if (!digest || add_lacking(build, err) < 0 || add_vendor(build, err) < 0 ||
	    file_replace(path_join(build->context, "Dockerfile"), recipe, strlen(recipe), 0600,
			 err) < 0)
		return -1;
	progress_step("building %s", image_name(build->vendor));
	strv_add(&arguments, "build", "--quiet", "--network=none",
		 mem_printf("--tag=%s", image_name(build->vendor)),
		 mem_printf("--label=" IMAGE_LABEL_VENDOR "=%s", build->vendor->name),
		 mem_printf("--label=" IMAGE_LABEL_DIGEST "=%s", digest), NULL);
	if (build->engine->kind == ENGINE_PODMAN)
		strv_add(&arguments, "--pull=never", "--layers=false", NULL);
	strv_push(&arguments, build->context);
	return engine_call(build->engine, &arguments, BUILD_MS, err) ? 0 : -1;
}

const char *image_build(const struct vendor *vendor, const struct installation *installation,
			const char *base, struct error *err)
{
	struct build build = { vendor, installation, .base = base,
			       .writable = custody_agent_writable(NULL) };
	struct scratch scratch = { .lock = -1 };
	struct image image;

	/* Check ownership and permissions first, because ldd runs a program's own ELF loader. */
	if (engine_check_name(base, err) < 0 ||
	    (!vendor->helper &&
	     vendor_check_custody(vendor, installation, &build.writable, err) < 0) ||
	    !(build.engine = engine_find(&build.writable, err)) ||
	    engine_image(build.engine, base, &image, err) < 0 ||
	    scratch_create(clock_new_id('i'), &scratch, err) < 0)
		return NULL;
	build.context = scratch.path;
	choose_programs(&build);
	const bool built = assemble(&build, err) == 0 &&
			   engine_image(build.engine, image_name(vendor), &image, err) == 0 &&
			   image_remember(vendor, err) == 0;

	scratch_remove(&scratch);
	progress_done();
	return built ? image.digest : NULL;
}
