/* The arguments for bwrap, podman and docker, and what is read from an engine's answer. */
#include "unit.h"

#include "base/text.h"
#include "sandbox/confine/bubblewrap.h"
#include "sandbox/confine/container.h"

#define DIGEST "sha256:0123"

static void grant(struct plan *plan, enum access access, const char *path, mode_t type)
{
	list_push(&plan->rules, (struct rule){ access, path, origin_cordon("test"), .mode = type });
}

static struct plan sample(void)
{
	struct plan plan = {
		.id = "r1",
		.boundary = { CONFINEMENT_CONTAINER, ISOLATION_NONE, EGRESS_WALL, RUNG_NETNS },
		.image = DIGEST,
		.identity = { 501, 20, "zoe" },
	};

	strv_add(&plan.argv, "echo", "an-argument", NULL);
	strv_push(&plan.env, "KEY=a-secret");
	grant(&plan, ACCESS_READ, "/data", S_IFDIR);
	grant(&plan, ACCESS_WRITE, "/tmp/a/work", S_IFDIR);
	grant(&plan, ACCESS_HIDE, "/tmp/a/work/.env", S_IFREG);
	grant(&plan, ACCESS_PIN, "/tmp/a/work/.git", S_IFDIR);
	grant(&plan, ACCESS_PROTECT, "/tmp/a/work/.git/hooks", S_IFDIR);
	grant(&plan, ACCESS_HIDE, "/tmp/a/work/keys", S_IFDIR);
	return plan;
}

static const char *joined(struct strv words)
{
	const char *text = mem_printf(" %s ", strv_join(&words, " "));

	assert_null(strstr(text, "a-secret"));
	assert_null(strstr(text, "an-argument"));
	return text;
}

static const char *for_engine(const struct plan *plan, struct engine engine)
{
	struct container container = { &engine, "/state/r1", "/libexec/entry" };

	strv_add(&container.mounts, "/", "/data", "/data/disk", "/tmp/a/work/disk", NULL);
	return joined(container_arguments(plan, &container));
}

static void bwrap_gets_each_rule_in_order(void **state)
{
	struct plan plan = sample();
	struct strv files = { 0 };
	const char *text = joined(bubblewrap_arguments(&plan, "/entry", &files));

	(void)state;
	assert_contains(text, " --unshare-net --uid 501 --gid 20 --cap-drop ALL ");
	assert_contains(text, " --ro-bind /data /data --bind /tmp/a/work /tmp/a/work"
			      " --perms 0000 --ro-bind-data 5 /tmp/a/work/.env"
			      " --bind /tmp/a/work/.git /tmp/a/work/.git"
			      " --ro-bind /tmp/a/work/.git/hooks /tmp/a/work/.git/hooks"
			      " --tmpfs /tmp/a/work/keys --chmod 0555 /tmp/a"
			      " --remount-ro /tmp/a/work/keys --remount-ro /dev --remount-ro / ");
	assert_true(text_ends(text, " -- /entry "));
	assert_string_equal(strv_join(&files, "|"), "r1|");
	plan.boundary.rung = RUNG_NONE;
	assert_null(strstr(joined(bubblewrap_arguments(&plan, "/entry", &files)), "--unshare-net"));
}

static void both_engines_get_the_boundary(void **state)
{
	static const char *const wanted[] = {
		" --rm ",
		" --pull=never ",
		" --read-only --cap-drop=ALL --security-opt=no-new-privileges ",
		" --user=501:20 --network=none ",
		" --mount=type=bind,source=/data,target=/data,readonly ",
		" --mount=type=bind,source=/data/disk,target=/data/disk,readonly ",
		" --mount=type=bind,source=/tmp/a/work,target=/tmp/a/work ",
		" --mount=type=bind,source=/state/r1/cover-2,target=/tmp/a/work/.env,readonly ",
		",target=/tmp/a/work/.git/hooks,readonly ",
		" --entrypoint=/run/cordon-entry sha256:0123 /run/cordon/line ",
	};
	const struct plan plan = sample();

	(void)state;
	for (enum engine_kind kind = ENGINE_PODMAN; kind <= ENGINE_DOCKER; kind++) {
		const char *text = for_engine(&plan, (struct engine){ kind });

		for (size_t i = 0; i < COUNT(wanted); i++)
			assert_contains(text, wanted[i]);
		assert_contains(text, " --tmpfs=/dev/shm:rw,");
		assert_null(strstr(text, "work/disk"));
		assert_int_equal(!!strstr(text, " --userns=keep-id "), kind == ENGINE_PODMAN);
		assert_int_equal(!!strstr(text, "unmask"), kind == ENGINE_PODMAN);
	}
}

static void limits_use_what_the_engine_has(void **state)
{
	struct plan plan = sample();

	(void)state;
	plan.limits.processes = 99;
	assert_contains(for_engine(&plan, (struct engine){ 0 }), " --ulimit=nproc=100:100 ");
	plan.limits = (struct limits){ 9, 1024 };
	assert_contains(for_engine(&plan, (struct engine){ ENGINE_DOCKER, .pids = true }),
			" --pids-limit=10 --memory=1024 --memory-swap=1024 ");
}

static void a_path_cannot_add_a_mount_option(void **state)
{
	struct plan plan = sample();

	(void)state;
	grant(&plan, ACCESS_READ, "/x\",source=/", S_IFDIR);
	assert_contains(for_engine(&plan, (struct engine){ ENGINE_DOCKER }),
			"=bind,\"source=/x\"\",source=/\",\"target=/x\"\",source=/\",readonly ");
}

/* The engine's kind and controllers, or why it will not do. */
static const char *told(const char *program, const char *info)
{
	auto_json *json = json_loads(info, 0, NULL);
	struct engine engine = { .program = program };
	struct error err;

	if (engine_read_info(json, &engine, &err) < 0)
		return mem_dup(err.text);
	return mem_printf("%s %d %d", engine.kind == ENGINE_PODMAN ? "podman" : "docker",
			  engine.pids, engine.memory);
}

static void an_engine_is_known_by_its_answer(void **state)
{
	(void)state;
	assert_string_equal(told("docker", "{\"host\": {\"security\": {\"rootless\": true},"
					   "\"cgroupControllers\": [\"pids\"]}}"),
			    "podman 1 0");
	assert_string_equal(told("podman", "{\"ServerVersion\": \"28\", \"MemoryLimit\": true}"),
			    "docker 0 1");
	assert_contains(told("docker", "{\"ServerVersion\": \"\"}"), "reaches no engine");
	assert_contains(told("docker", "[]"), "reaches no engine");
	assert_contains(told("podman", "{\"host\": {\"serviceIsRemote\": true}}"), "remote");
	assert_contains(told("podman", "{\"host\": {}}"), "rootless");
	assert_contains(told("docker", "{\"ServerVersion\": \"28\","
				       "\"SecurityOptions\": [\"name=rootless\"]}"),
			"remaps uids");
}

static void an_image_name_is_never_an_option(void **state)
{
	static const char *const bad[] = { "", "--privileged", "a b", "a\nRUN b", "/a", "$a" };
	struct error err;

	(void)state;
	assert_int_equal(engine_check_name("localhost:5000/a_b/c-d:1.2@sha256:ab", &err), 0);
	for (size_t i = 0; i < COUNT(bad); i++)
		assert_int_equal(engine_check_name(bad[i], &err), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bwrap_gets_each_rule_in_order),
		cmocka_unit_test(both_engines_get_the_boundary),
		cmocka_unit_test(limits_use_what_the_engine_has),
		cmocka_unit_test(a_path_cannot_add_a_mount_option),
		cmocka_unit_test(an_engine_is_known_by_its_answer),
		cmocka_unit_test(an_image_name_is_never_an_option),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
