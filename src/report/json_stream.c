/* Writes a JSON object one list item at a time. Runs in the cordon process. */
#include "report/json_stream.h"

#include <stdlib.h>
#include <string.h>

static void end_list(const struct json_stream *stream)
{
	(void)fputs(stream->items ? "\n  ]" : "]", stream->out);
}

void json_stream_list(struct json_stream *stream, const char *name)
{
	if (stream->lists)
		end_list(stream);
	(void)fprintf(stream->out, "%c\n  \"%s\": [", stream->lists++ ? ',' : '{', name);
	stream->items = 0;
}

void json_stream_add(struct json_stream *stream, json_t *item)
{
	/* The output is ASCII, so that no control character from an agent can reach a terminal. */
	char *text = json_dumps(item, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
	char *rest = text;

	if (text && stream->items++)
		(void)fputc(',', stream->out);
	for (const char *line; (line = strsep(&rest, "\n"));) {
		(void)fputs("\n    ", stream->out);
		(void)fputs(line, stream->out);
	}
	free(text);
	json_decref(item);
}

void json_stream_extend(struct json_stream *stream, const json_t *array)
{
	for (size_t i = 0; i < json_array_size(array); i++)
		json_stream_add(stream, json_incref(json_array_get(array, i)));
}

void json_stream_end(const struct json_stream *stream)
{
	end_list(stream);
	(void)fputs("\n}\n", stream->out);
}
