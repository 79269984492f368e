/* Encodes and decodes listings. Runs in the `cordon` process, and trusts no stored byte. */
#include "checkpoint/format.h"

#include <sodium.h>
#include <string.h>

#include "base/path.h"
#include "base/text.h"

#define MAGIC "cordon checkpoint\n"

enum { TEXTS_LIMIT = 8192, NAMES_SLACK = 1 << 20, NANOSECONDS_MOST = 999999999 };

/* Numbers are unsigned LEB128. */
static void put_numbers(struct buf *out, const uint64_t *numbers, size_t count)
{
	unsigned char bytes[160];
	size_t length = 0;

	for (size_t i = 0; i < count; i++) {
		uint64_t number = numbers[i];

		for (; number > 0x7f; number >>= 7)
			bytes[length++] = (unsigned char)(number | 0x80);
		bytes[length++] = (unsigned char)number;
	}
	buf_add(out, bytes, length);
}

static void put_number(struct buf *out, uint64_t number)
{
	put_numbers(out, &number, 1);
}

static void put_text(struct buf *out, const char *text)
{
	buf_add(out, text, strlen(text) + 1);
}

static void put_texts(struct buf *out, const struct strv *texts)
{
	put_number(out, texts->count);
	strv_foreach(text, texts)
		put_text(out, text);
}

static void put_entry(struct buf *out, const struct entry *entry, const char *previous)
{
	const uint64_t numbers[] = { entry->mode,
				     entry->uid,
				     entry->gid,
				     entry->gap,
				     entry->size,
				     entry->inode,
				     (uint64_t)entry->modified.tv_sec,
				     (uint64_t)entry->modified.tv_nsec,
				     (uint64_t)entry->changed.tv_sec,
				     (uint64_t)entry->changed.tv_nsec,
				     entry->stored };
	size_t shared = 0;

	while (previous[shared] && previous[shared] == entry->path[shared])
		shared++;
	put_number(out, shared);
	put_text(out, entry->path + shared);
	put_numbers(out, numbers, COUNT(numbers));
	if (S_ISLNK(entry->mode))
		put_text(out, entry->target);
	if (entry->stored) {
		put_numbers(out, (const uint64_t[]){ entry->pack, entry->offset }, 2);
		buf_add(out, entry->digest, sizeof(entry->digest));
	}
}

static void checksum(const char *bytes, size_t length, unsigned char digest[ENTRY_DIGEST_SIZE])
{
	crypto_generichash(digest, ENTRY_DIGEST_SIZE, (const unsigned char *)bytes, length, NULL,
			   0);
}

void format_seal(struct buf *bytes)
{
	unsigned char digest[ENTRY_DIGEST_SIZE];

	checksum(buf_text(bytes), bytes->length, digest);
	buf_add(bytes, digest, sizeof(digest));
}

struct buf format_encode(const struct listing *listing)
{
	const size_t estimate = 4096 + listing->count * 100;
	struct buf out = { .data = mem_alloc(estimate), .capacity = estimate };

	buf_puts(&out, MAGIC);
	put_number(&out, FORMAT_NUMBER);
	put_text(&out, listing->scope.workspace);
	put_texts(&out, &listing->scope.roots);
	put_texts(&out, &listing->scope.hidden);
	put_texts(&out, &listing->packs);
	put_number(&out, (uint64_t)listing->taken.tv_sec);
	put_number(&out, (uint64_t)listing->taken.tv_nsec);
	put_number(&out, listing->count);
	for (size_t i = 0; i < listing->count; i++)
		put_entry(&out, &listing->at[i], i ? listing->at[i - 1].path : "");
	format_seal(&out);
	return out;
}

/* Once `bad` is set, what the get_*() functions return is harmless but meaningless. */
struct reader {
	const char *at, *end;
	size_t names;
	bool bad;
};

static uint64_t get_number(struct reader *in, uint64_t most)
{
	uint64_t number = 0;

	for (unsigned int shift = 0; shift < 64 && in->at < in->end; shift += 7) {
		const unsigned char byte = (unsigned char)*in->at++;

		number |= (uint64_t)(byte & 0x7f) << shift;
		if (number > most)
			break;
		if (byte < 0x80)
			return number;
	}
	in->bad = true;
	return 0;
}

static const char *get_text(struct reader *in)
{
	const char *text = in->at, *end = memchr(text, '\0', (size_t)(in->end - text));

	in->bad |= !end;
	in->at = end ? end + 1 : in->end;
	return end ? text : "";
}

static struct timespec get_time(struct reader *in)
{
	const time_t seconds = (time_t)get_number(in, UINT64_MAX);

	return (struct timespec){ seconds, (long)get_number(in, NANOSECONDS_MOST) };
}

static bool is_real_path(const char *path)
{
	if (*path != '/')
		return false;
	for (; path; path = strchr(path + 1, '/')) {
		const size_t dots = path[1] != '.' ? 0 : path[2] != '.' ? 1 : 2;

		if (path[1 + dots] == '/' || !path[1 + dots])
			return false;
	}
	return true;
}

static struct strv get_texts(struct reader *in, size_t most, bool (*valid)(const char *))
{
	struct strv texts = { 0 };

	for (uint64_t left = get_number(in, most); left && !in->bad; left--) {
		strv_push(&texts, get_text(in));
		in->bad |= !valid(texts.at[texts.count - 1]);
	}
	return texts;
}

static const char *get_path(struct reader *in, const struct scope *scope, const char *previous)
{
	const size_t shared = get_number(in, strlen(previous));
	const char *rest = get_text(in);
	const size_t size = strlen(rest) + 1;
	char *path = mem_alloc(shared + size);

	memcpy(path, previous, shared);
	memcpy(path + shared, rest, size);
	in->names += shared + size - 1;
	in->bad |= in->names > LISTING_NAMES_LIMIT + NAMES_SLACK || !is_real_path(path) ||
		   listing_order(previous + shared, path + shared) >= 0 ||
		   !path_within_any(path, &scope->roots);
	return path;
}

static void get_entry(struct reader *in, const struct listing *listing, struct entry *entry)
{
	entry->mode = (uint32_t)get_number(in, UINT16_MAX);
	entry->uid = (uint32_t)get_number(in, UINT32_MAX);
	entry->gid = (uint32_t)get_number(in, UINT32_MAX);
	entry->gap = (enum gap)get_number(in, GAP_COUNT - 1);
	entry->size = get_number(in, INT64_MAX);
	entry->inode = get_number(in, UINT64_MAX);
	entry->modified = get_time(in);
	entry->changed = get_time(in);
	entry->stored = get_number(in, 1);
	if (S_ISLNK(entry->mode))
		entry->target = get_text(in);
	if (!entry->stored)
		return;
	entry->pack = (uint32_t)get_number(in, UINT32_MAX);
	entry->offset = get_number(in, (uint64_t)INT64_MAX - entry->size);
	in->bad |= entry->pack >= listing->packs.count || !S_ISREG(entry->mode) ||
		   in->end - in->at < ENTRY_DIGEST_SIZE;
	if (in->bad)
		return;
	memcpy(entry->digest, in->at, ENTRY_DIGEST_SIZE);
	in->at += ENTRY_DIGEST_SIZE;
}

static int damaged(struct error *err)
{
	error_set(err, "the listing is damaged");
	return -1;
}

static int get_head(struct reader *in, const struct buf *bytes, struct listing *listing,
		    struct error *err)
{
	const char *start = text_after(buf_text(bytes), MAGIC);

	*listing = (struct listing){ 0 };
	*in = (struct reader){ .at = start, .end = buf_text(bytes) + bytes->length };
	if (!start)
		return damaged(err);
	const uint64_t number = get_number(in, UINT32_MAX);

	if (number > FORMAT_NUMBER)
		return error_set(
			err, "the listing has a newer format than %d; upgrade cordon to read it",
			FORMAT_NUMBER);
	listing->scope.workspace = get_text(in);
	listing->scope.roots = get_texts(in, TEXTS_LIMIT, is_real_path);
	listing->scope.hidden = get_texts(in, TEXTS_LIMIT, is_real_path);
	listing->packs = get_texts(in, FORMAT_PACK_LIMIT, text_is_name);
	listing->taken = get_time(in);
	return in->bad || !number || !is_real_path(listing->scope.workspace) ? damaged(err) : 0;
}

int format_decode_head(const struct buf *bytes, struct listing *listing, struct error *err)
{
	struct reader in;

	return get_head(&in, bytes, listing, err);
}

int format_decode(const struct buf *bytes, struct listing *listing, struct error *err)
{
	unsigned char digest[ENTRY_DIGEST_SIZE];
	struct reader in;

	if (get_head(&in, bytes, listing, err) < 0)
		return -1;
	if (in.end - in.at < ENTRY_DIGEST_SIZE)
		return damaged(err);
	in.end -= ENTRY_DIGEST_SIZE;
	checksum(bytes->data, bytes->length - ENTRY_DIGEST_SIZE, digest);
	if (memcmp(digest, in.end, sizeof(digest)) != 0)
		return damaged(err);
	const size_t count = get_number(&in, LISTING_ENTRY_LIMIT + TEXTS_LIMIT);

	if (count > (size_t)(in.end - in.at))
		return damaged(err);
	listing->at = mem_alloc(count * sizeof(*listing->at));
	for (size_t i = 0; i < count && !in.bad; i++) {
		listing->at[i].path =
			get_path(&in, &listing->scope, i ? listing->at[i - 1].path : "");
		get_entry(&in, listing, &listing->at[i]);
	}
	if (in.bad || in.at != in.end)
		return damaged(err);
	listing->count = count;
	return 0;
}
