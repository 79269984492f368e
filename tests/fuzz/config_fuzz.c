/* A configuration file, through the YAML tree and into checked settings. */
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/dirs.h"
#include "base/fd.h"
#include "base/text.h"
#include "sandbox/config/files.h"
#include "sandbox/config/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct settings *settings)
{
	list_foreach(setting, settings) {
		const enum opt_kind kind = setting->opt->kind;

		if (setting->section && !text_is_name(setting->section))
			abort();
		if (kind == OPT_PATH && *setting->text != '/')
			abort();
		if (kind == OPT_PORT && (setting->number < 1 || setting->number > UINT16_MAX))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct settings settings = { 0 };
	struct error err = { 0 };
	auto_close int file = memfd_create("config", MFD_CLOEXEC);

	if (file < 0 || fd_write_all(file, data, size) < 0 ||
	    (!dirs()->home && dirs_find(&err) < 0))
		abort();
	const void *mark = mem_mark();

	settings_force(&settings, &opt_config, mem_printf("/proc/self/fd/%d", file));
	if (config_load(&settings, &err) == 0)
		check(&settings);
	else if (!*err.text)
		abort();
	mem_release(mark);
	return 0;
}
