/* Merges and words the events of the door and the injector. Runs in the cordon process. */
#include "report/network.h"

#include <stdint.h>

#include "base/buf.h"
#include "base/text.h"

static const char *destination_of(const json_t *event)
{
	const char *port = json_integer_at(event, "port")
				   ? mem_printf(":%lld", json_integer_at(event, "port"))
				   : "";

	return mem_printf("%s %s%s (%s)", json_text_or_empty(event, "decision"),
			  json_text_or_empty(event, "host"), port,
			  json_text_or_empty(event, "via"));
}

/* A journal without totals has an event for each repeat, so those are counted here. */
static void merge_decision(json_t *merged, json_t *firsts, json_t *seen, json_t *event)
{
	const char *destination = destination_of(event);
	const char *kind = mem_printf("%s: %s", destination, json_text_or_empty(event, "reason"));
	json_t *same = json_object_get(seen, kind);

	if (same) {
		const long long count = json_integer_at(same, "count");

		json_object_set_new(same, "count",
				    json_integer(count > 0 && count < INT32_MAX ? count + 1 : 2));
		return;
	}
	json_t *copy = json_copy(event);

	json_object_del(copy, "count");
	json_object_set(seen, kind, copy);
	if (!json_object_get(firsts, destination))
		json_object_set(firsts, destination, copy);
	json_array_append_new(merged, copy);
}

static void merge_total(const json_t *firsts, const json_t *event)
{
	static const char *const numbers[] = { "count", "sent", "received" };
	json_t *first = json_object_get(firsts, destination_of(event));

	for (size_t i = 0; first && i < COUNT(numbers); i++)
		json_object_set_new(first, numbers[i],
				    json_integer(json_integer_at(event, numbers[i])));
}

bool network_is_request(const json_t *event)
{
	static const char *const names[] = { "credential", "credential-total", "http", "http-total",
					     NULL };

	return text_index(names, json_text_or_empty(event, "event")) >= 0;
}

static const char *request_of(const json_t *event)
{
	const char *name = json_text_or_empty(event, "name"),
		   *method = json_text_or_empty(event, "method");
	const char *reason = json_text_or_empty(event, "reason");

	return mem_printf("%s%s%s %s%s%s:%lld%s%s%s", json_text_or_empty(event, "decision"),
			  *name ? mem_printf(" %s", name) : "", *name ? " for" : "", method,
			  *method ? " " : "", json_text_or_empty(event, "host"),
			  json_integer_at(event, "port"), json_text_or_empty(event, "path"),
			  *reason ? ": " : "", reason);
}

const char *network_request(const json_t *event)
{
	const long long count = json_integer_at(event, "count");

	return count > 1 ? mem_printf("%s; %lld times", request_of(event), count)
			 : request_of(event);
}

static void merge_request(json_t *merged, json_t *seen, json_t *event)
{
	json_t *first = json_object_get(seen, request_of(event));

	if (first) {
		json_object_set_new(first, "count", json_integer(json_integer_at(event, "count")));
		return;
	}
	first = json_copy(event);
	json_object_set(seen, request_of(event), first);
	json_array_append_new(merged, first);
}

json_t *network_merge_events(const json_t *events)
{
	auto_json *firsts = json_object();
	auto_json *seen = json_object();
	json_t *merged = json_array(), *event;
	size_t i;

	json_array_foreach(events, i, event) {
		if (text_equal(json_text_or_empty(event, "event"), "door"))
			merge_decision(merged, firsts, seen, event);
		else if (text_equal(json_text_or_empty(event, "event"), "door-total"))
			merge_total(firsts, event);
		else if (network_is_request(event))
			merge_request(merged, seen, event);
		else
			json_array_append(merged, event);
	}
	return merged;
}

const char *network_decision(const json_t *event)
{
	struct buf line = { 0 };

	buf_puts(&line, destination_of(event));
	if (*json_text_or_empty(event, "reason"))
		buf_printf(&line, ": %s", json_text_or_empty(event, "reason"));
	if (json_integer_at(event, "count") > 1)
		buf_printf(&line, "; %lld times", json_integer_at(event, "count"));
	if (json_integer_at(event, "sent") || json_integer_at(event, "received"))
		buf_printf(&line, "; %lld bytes sent, %lld received",
			   json_integer_at(event, "sent"), json_integer_at(event, "received"));
	return buf_text(&line);
}

const char *network_port_pair(long long outside, long long inside)
{
	return outside == inside ? mem_printf("%lld", inside)
				 : mem_printf("%lld:%lld", outside, inside);
}

struct strv network_published(const json_t *object)
{
	struct strv ports = { 0 };
	const json_t *each;
	size_t i;

	json_array_foreach(json_object_get(object, "published"), i, each)
		strv_push(&ports, network_port_pair(json_integer_at(each, "host_port"),
						    json_integer_at(each, "port")));
	/* An older plan has only the numbers. */
	if (!ports.count)
		json_array_foreach(json_object_get(object, "publish"), i, each)
			strv_push(&ports, json_line(each));
	return ports;
}

const char *network_widening(const json_t *event)
{
	struct strv parts = json_to_strv(json_object_get(event, "allow_net"));
	const struct strv published = network_published(event);
	const json_t *port;
	size_t i;

	json_array_foreach(json_object_get(event, "host_ports"), i, port)
		strv_push(&parts, mem_printf("host port %s", json_line(port)));
	strv_foreach(each, &published)
		strv_push(&parts, mem_printf("published port %s", each));
	return strv_join(&parts, ", ");
}
