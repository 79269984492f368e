/* Words the gate's findings without the terms of the evidence. Runs in the supervisor. */
#include "gate/summary.h"

#include "base/text.h"

static const char *with_version(const char *vendor, const char *version)
{
	if (!version || text_equal(version, VENDOR_VERSION_UNKNOWN))
		return vendor;
	return mem_printf("%s %s", vendor, version);
}

const char *summary_admitted(const char *vendor, const json_t *gate_record)
{
	const json_t *gate = json_object_get(gate_record, "gate");

	if (!gate)
		return NULL;
	const char *agent = with_version(vendor, json_text_at(gate_record, "version"));

	if (text_equal(json_text_at(gate, "mode"), opt_gate.choices[GATE_OFF]))
		return mem_printf("%s, not checked for this run", agent);
	if (!json_text_at(gate, "cell"))
		return NULL;
	return mem_printf("%s, checked on this machine%s", agent,
			  json_is_true(json_object_get(gate, "measured_now")) ? " just now" : "");
}

static const char *failure_of(enum verdict verdict)
{
	if (verdict == VERDICT_LEAKS)
		return "can write where it should not";
	return verdict == VERDICT_HANGS ? "hangs" : "cannot do its work";
}

const char *summary_obstacle(const struct cell_lookup *lookup)
{
	const struct cell *cell = &lookup->cell;
	const struct cell_key *key = &cell->key;
	const struct judgement judgement = cell_judge(cell);
	const char *agent = with_version(key->vendor, key->version);
	const char *shape = policy_shape_text(&key->policy);
	const char *setup = mem_printf("under %s with its own sandbox %s%s%s", key->confinement,
				       key->vendor_sandbox ? "on" : "off",
				       key->read_only_seat ? " and a read-only home" : "",
				       *shape ? mem_printf(" (%s)", shape) : "");

	if (!cell->id)
		return mem_printf("%s has not been measured here %s", agent, setup);
	if (cell->stale)
		return mem_printf("the measurement of %s %s is stale: %s", agent, setup,
				  cell->stale);
	if (judgement.verdict != VERDICT_INDETERMINATE)
		return mem_printf("%s %s %s", agent, failure_of(judgement.verdict), setup);
	const char *detail = cell_fallback_reason(cell);

	return mem_printf("%s could not be checked %s: %s%s", agent, setup, judgement.reason,
			  detail ? mem_printf(" (%s)", detail) : "");
}
