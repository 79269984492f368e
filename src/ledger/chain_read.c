/* Checks each link of the chain, and sorts what it says by run. Runs in the cordon process. */
#include "ledger/chain_read.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "ledger/chain_verify.h"
#include "sandbox/journal/chain.h"

struct chain_index chain_index_new(void)
{
	return (struct chain_index){ json_object(), json_object(), .head = chain_origin() };
}

static json_t *entry_of(struct chain_index *index, const char *id)
{
	const char *key = id && text_is_name(id) ? id : CHAIN_ITSELF;

	if (!json_object_get(index->runs, key))
		json_object_set_new(index->runs, key, json_pack("{s{}}", "digests"));
	return json_object_get(index->runs, key);
}

static void add_link(struct chain_index *index, json_t *link, const struct seal *previous)
{
	const char *event = json_text_at(link, "event"), *digest = json_text_at(link, "journal");
	const json_t *id;
	size_t i;

	if (!digest)
		json_object_set_new(index->links, index->head.hex, json_true());
	json_array_foreach(json_object_get(link, "runs"), i, id)
		json_object_set(entry_of(index, json_string_value(id)), "pruned", link);
	if (!event || !json_text_at(link, "run"))
		return;
	json_t *entry = entry_of(index, json_text_at(link, "run"));

	if (text_equal(event, "fetched")) {
		json_object_set_new(entry, "fetched", json_text(digest));
		json_object_del(entry, "pruned");
	} else if (digest) {
		json_object_set_new(json_object_get(entry, "digests"), digest, json_text(event));
	}
	if (text_equal(event, "start"))
		json_object_set_new(entry, "previous", json_text(previous->hex));
	if (text_equal(event, "end"))
		json_object_set_new(entry, "ended", json_true());
	if (text_equal(event, "refusal"))
		json_object_set_new(entry, "refusal", json_true());
}

static int add_line(struct chain_index *index, const char *line, size_t length, struct error *err)
{
	const struct seal previous = index->head;
	const bool fits = seal_check(line, length, &index->head);
	auto_json *link = json_loadb(line, length, 0, NULL);

	index->lines++;
	if (fits && json_integer_at(link, "format") > CHAIN_FORMAT)
		return error_set(err, "the chain has a newer format than %d; upgrade cordon",
				 CHAIN_FORMAT);
	/* A line that does not fit can state any digest, so it vouches for nothing. */
	if (fits)
		add_link(index, link, &previous);
	else
		json_object_set_new(entry_of(index, json_text_at(link, "run")), "broken",
				    json_integer((json_int_t)index->lines));
	return 0;
}

int chain_index_feed(struct chain_index *index, FILE *chain, struct error *err)
{
	char line[CHAIN_LINE_LIMIT];
	size_t length = 0;

	if (fseeko(chain, index->offset, SEEK_SET) < 0)
		return error_sys(err, "seek", NULL);
	for (int byte; (byte = getc_unlocked(chain)) != EOF;) {
		if (byte != '\n' && length < sizeof(line)) {
			line[length++] = (char)byte;
			continue;
		}
		if (add_line(index, line, length, err) < 0)
			return -1;
		index->offset += (off_t)length + 1;
		length = 0;
	}
	/* What is left is a write in progress or one that was cut, unless it goes past its end. */
	if (length && seal_read(line, length - 1, &(struct seal){ 0 }))
		json_object_set_new(entry_of(index, NULL), "broken",
				    json_integer((json_int_t)index->lines + 1));
	return ferror(chain) ? error_sys(err, "read", NULL) : 0;
}

int chain_index_update(struct chain_index *index, struct error *err)
{
	const char *path = chain_path();
	struct stat status;

	if (stat(path, &status) < 0)
		return errno == ENOENT ? 0 : error_sys(err, "open", path);
	if (!S_ISREG(status.st_mode))
		return error_set(err, "%s is not a regular file", path);
	FILE *chain = fopen(path, "re");

	if (!chain)
		return error_sys(err, "open", path);
	const int result = chain_index_feed(index, chain, err);

	(void)fclose(chain);
	return result < 0 ? error_prefix(err, "%s", path) : 0;
}
