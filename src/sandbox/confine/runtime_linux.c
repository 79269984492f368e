/* Configures cordon-entry. Runs in the shim, except for the supervisor's runtime_drop_links(). */
#include "sandbox/confine/runtime.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/fd.h"
#include "base/text.h"
#include "sandbox/confine/confine.h"
#include "sandbox/confine/entry_protocol.h"
#include "sandbox/kernel/limits.h"
#include "sandbox/kernel/notify.h"
#include "sandbox/kernel/seccomp.h"

int runtime_drop_links(struct plan *plan, struct error *err)
{
	struct rules kept = { 0 };

	list_foreach(rule, &plan->rules) {
		if (!S_ISLNK(rule->mode))
			list_push(&kept, *rule);
		else if (confine_cannot(
				 plan, rule,
				 "it is a link, which only --confinement namespaces can keep "
				 "from being replaced; name its target instead",
				 err) < 0)
			return -1;
	}
	plan->rules = kept;
	return 0;
}

int runtime_memfd(const void *bytes, size_t length, struct error *err)
{
	auto_close int fd = memfd_create("cordon", MFD_CLOEXEC);

	if (fd < 0 || fd_write_all(fd, bytes, length) < 0 || lseek(fd, 0, SEEK_SET) < 0)
		return error_sys(err, "memfd_create", NULL);
	return fd_take(&fd);
}

static void add_word(struct buf *words, enum entry_word word, const char *text)
{
	buf_printf(words, "%c", word);
	buf_add(words, text, strlen(text) + 1);
}

static struct buf entry_config_words(const struct plan *plan)
{
	struct buf words = { 0 };

	if (plan->boundary.confinement == CONFINEMENT_CONTAINER)
		add_word(&words, WORD_NEW_SESSION, "");
	if (notify_call(plan, 0))
		add_word(&words, WORD_NOTIFY, "");
	/* Add one for cordon-entry, which counts against the limit. */
	if (text_equal(plan->limits.means, LIMITS_BY_RLIMIT))
		add_word(&words, WORD_PROCESSES,
			 mem_printf("%" PRId64, plan->limits.processes + 1));
	list_foreach(rule, &plan->rules)
		if (rule->access != ACCESS_HIDE && rule->origin.kind != ORIGIN_SYSTEM_TREE)
			add_word(&words, WORD_MOUNT,
				 mem_printf("%ju%s", (uintmax_t)rule_mounted(rule)->inode,
					    rule->path));
	add_word(&words, WORD_DIRECTORY, plan->workdir);
	add_word(&words, WORD_PROGRAM, plan->program);
	strv_foreach(argument, &plan->argv)
		add_word(&words, WORD_ARGUMENT, argument);
	strv_foreach(variable, &plan->env)
		add_word(&words, WORD_VARIABLE, variable);
	return words;
}

int runtime_configure_entry(const struct plan *plan, int entry_fd, struct fd_list *notify,
			    struct error *err)
{
	const struct buf words = entry_config_words(plan);
	auto_close int words_file = runtime_memfd(words.data, words.length, err);
	auto_close int filter_file = runtime_memfd("", 0, err);
	struct entry_message message = { ENTRY_CONFIG };
	struct fd_list fds = { { words_file, filter_file }, 2 };

	if (words_file < 0 || filter_file < 0 || seccomp_filter_export(plan, filter_file, err) < 0)
		return -1;
	/*
	 * Ignore a failure to send: a cordon-entry that has exited may have left a message saying
	 * why.
	 */
	fd_send(entry_fd, &message, sizeof(message), &fds);
	if (fd_receive(entry_fd, &message, sizeof(message), &fds) != 1)
		return error_set(err, ENTRY_PROGRAM " did not start");
	if (message.kind == ENTRY_READY) {
		*notify = fds;
		return 0;
	}
	errno = message.value;
	if (errno == ESTALE)
		return error_set(err, "%.255s was replaced during the launch; try again",
				 message.text);
	return error_sys(err, ENTRY_PROGRAM, mem_printf("%.255s", message.text));
}
