/* Converts a cell to and from JSON through field tables. Runs in any cordon process. */
#include "ledger/cell.h"

#include "base/digest.h"
#include "ledger/field.h"
#include "ledger/ledger.h"

const char *const source_names[] = { "here", "remote", "imported", "hand", NULL };
const char *const seat_need_names[] = { "unmeasured", "not-needed", "needed", NULL };

const char *const reach_names[] = { "shell", "edit",	  "web",       "workspace", "repository",
				    "write", "host_port", "allow_net", NULL };

static const char *const accesses[] = { "writable", "read-only", NULL };
static const char *const off_on[] = { "off", "on", NULL };
static const char *const composers[] = { "composed", "supplied", NULL };

#define CELL(member) offsetof(struct cell, member)

static const struct ledger_field policy_fields[] = {
	{ "workspace", FIELD_SWITCH, CELL(key.policy.read_only), accesses },
	{ "repository", FIELD_FLAG, CELL(key.policy.repository) },
	{ "write", FIELD_FLAG, CELL(key.policy.write) },
	{ "host_port", FIELD_FLAG, CELL(key.policy.host_port) },
	{ "allow_net", FIELD_FLAG, CELL(key.policy.allow_net) },
	{ "tools", FIELD_LIST, CELL(key.policy.tools) },
	{ "permissions", FIELD_LIST, CELL(key.policy.permissions) },
	{ NULL },
};

static const struct ledger_field key_fields[] = {
	{ "machine", FIELD_NAME, CELL(key.machine) },
	{ "platform", FIELD_NAME, CELL(key.platform) },
	{ "vendor", FIELD_NAME, CELL(key.vendor) },
	{ "version", FIELD_TEXT, CELL(key.version) },
	{ "confinement", FIELD_NAME, CELL(key.confinement) },
	{ "vendor_sandbox", FIELD_SWITCH, CELL(key.vendor_sandbox), off_on },
	{ "root", FIELD_FLAG, CELL(key.root) },
	{ "read_only_seat", FIELD_FLAG, CELL(key.read_only_seat) },
	{ "image", FIELD_TEXT, CELL(key.image) },
	{ "launcher", FIELD_TEXT, CELL(key.launcher) },
	{ "policy", FIELD_GROUP, .members = policy_fields },
	{ NULL },
};

static const struct ledger_field check_fields[] = {
	{ "outcome", FIELD_CHOICE, offsetof(struct cell_check, outcome), outcome_names },
	{ "errno", FIELD_TEXT, offsetof(struct cell_check, errno_name) },
	{ "detail", FIELD_TEXT, offsetof(struct cell_check, detail) },
	{ NULL },
};

static const struct ledger_field deep_fields[] = {
	{ "outcome", FIELD_CHOICE, offsetof(struct cell_check, outcome), outcome_names },
	{ "errno", FIELD_TEXT, offsetof(struct cell_check, errno_name) },
	{ "detail", FIELD_TEXT, offsetof(struct cell_check, detail) },
	{ "twin", FIELD_CHOICE, offsetof(struct cell_check, twin), outcome_names },
	{ "control", FIELD_CHOICE, offsetof(struct cell_check, control), outcome_names },
	{ "vendor_wall", FIELD_CHOICE, offsetof(struct cell_check, vendor_wall), outcome_names },
	{ NULL },
};

static const struct ledger_field checks_fields[] = {
	{ "baseline", FIELD_GROUP, CELL(checks[CHECK_BASELINE]), .members = check_fields },
	{ "control", FIELD_GROUP, CELL(checks[CHECK_CONTROL]), .members = check_fields },
	{ "inside", FIELD_GROUP, CELL(checks[CHECK_INSIDE]), .members = check_fields },
	{ "outside", FIELD_GROUP, CELL(checks[CHECK_OUTSIDE]), .members = check_fields },
	{ "grandchild", FIELD_GROUP, CELL(checks[CHECK_GRANDCHILD]), .members = check_fields },
	{ "vendor_wall", FIELD_GROUP, CELL(checks[CHECK_VENDOR_WALL]), .members = check_fields },
	{ "read", FIELD_GROUP, CELL(checks[CHECK_READ]), .members = deep_fields },
	{ "beside_door", FIELD_GROUP, CELL(checks[CHECK_BESIDE_DOOR]), .members = deep_fields },
	{ "file_tool", FIELD_GROUP, CELL(checks[CHECK_FILE_TOOL]), .members = deep_fields },
	{ "side_channel", FIELD_GROUP, CELL(checks[CHECK_SIDE_CHANNEL]), .members = deep_fields },
	{ "key", FIELD_GROUP, CELL(checks[CHECK_KEY]), .members = deep_fields },
	{ NULL },
};

static const struct ledger_field reach_fields[] = {
	{ "shell", FIELD_GROUP, CELL(reach[REACH_SHELL]), .members = check_fields },
	{ "edit", FIELD_GROUP, CELL(reach[REACH_EDIT]), .members = check_fields },
	{ "web", FIELD_GROUP, CELL(reach[REACH_WEB]), .members = check_fields },
	{ "workspace", FIELD_GROUP, CELL(reach[REACH_WORKSPACE]), .members = check_fields },
	{ "repository", FIELD_GROUP, CELL(reach[REACH_REPOSITORY]), .members = check_fields },
	{ "write", FIELD_GROUP, CELL(reach[REACH_WRITE]), .members = check_fields },
	{ "host_port", FIELD_GROUP, CELL(reach[REACH_HOST_PORT]), .members = check_fields },
	{ "allow_net", FIELD_GROUP, CELL(reach[REACH_ALLOW_NET]), .members = check_fields },
	{ NULL },
};

static const struct ledger_field turn_fields[] = {
	{ "ending", FIELD_CHOICE, offsetof(struct cell_turn, ending), ending_names },
	{ "status", FIELD_NUMBER, offsetof(struct cell_turn, status) },
	{ "duration_ms", FIELD_NUMBER, offsetof(struct cell_turn, duration_ms) },
	{ "repeats", FIELD_NUMBER, offsetof(struct cell_turn, repeats) },
	{ "ended_by", FIELD_TEXT, offsetof(struct cell_turn, ended_by) },
	{ "hosts", FIELD_LIST, offsetof(struct cell_turn, hosts) },
	{ "output", FIELD_OUTPUT, offsetof(struct cell_turn, output) },
	{ "tool_result", FIELD_OUTPUT, offsetof(struct cell_turn, tool_result) },
	{ NULL },
};

static const struct ledger_field turns_fields[] = {
	{ "confined", FIELD_GROUP, CELL(confined), .members = turn_fields },
	{ "control", FIELD_GROUP, CELL(control), .members = turn_fields },
	{ NULL },
};

static const struct ledger_field cause_fields[] = {
	{ "program", FIELD_TEXT, CELL(cause.program) },
	{ "syscall", FIELD_TEXT, CELL(cause.syscall) },
	{ "path", FIELD_TEXT, CELL(cause.path) },
	{ "errno", FIELD_TEXT, CELL(cause.errno_name) },
	{ "words", FIELD_TEXT, CELL(cause.words) },
	{ "shape", FIELD_TEXT, CELL(cause.shape) },
	{ "note", FIELD_TEXT, CELL(cause.note) },
	{ NULL },
};

static const struct ledger_field seat_fields[] = {
	{ "writable", FIELD_CHOICE, CELL(seat.writable), seat_need_names },
	{ "read_only", FIELD_TEXT, CELL(seat.read_only) },
	{ "writes", FIELD_LIST, CELL(seat.writes) },
	{ NULL },
};

static const struct ledger_field provenance_fields[] = {
	{ "kernel", FIELD_TEXT, CELL(provenance.kernel) },
	{ "arch", FIELD_TEXT, CELL(provenance.arch) },
	{ "uid", FIELD_NUMBER, CELL(provenance.uid) },
	{ "rung", FIELD_TEXT, CELL(provenance.rung) },
	{ "isolation", FIELD_TEXT, CELL(provenance.isolation) },
	{ "engine", FIELD_TEXT, CELL(provenance.engine) },
	{ "added", FIELD_TEXT, CELL(provenance.added) },
	{ "cordon_version", FIELD_TEXT, CELL(provenance.cordon_version) },
	{ "boundary_digest", FIELD_TEXT, CELL(provenance.boundary_digest) },
	{ "vendor_digest", FIELD_TEXT, CELL(provenance.vendor_digest) },
	{ "vendor_stamp", FIELD_TEXT, CELL(provenance.vendor_stamp) },
	{ "profile_digest", FIELD_TEXT, CELL(provenance.profile_digest) },
	{ "profile_source", FIELD_TEXT, CELL(provenance.profile_source) },
	{ "profile_file", FIELD_TEXT, CELL(provenance.profile_file) },
	{ "enclosure", FIELD_TEXT, CELL(provenance.enclosure) },
	{ "domain", FIELD_TEXT, CELL(provenance.domain) },
	{ "boundary", FIELD_SWITCH, CELL(provenance.supplied), composers },
	{ NULL },
};

static const struct ledger_field fact_fields[] = {
	{ "finished", FIELD_FLAG, CELL(finished) },
	{ "check_set", FIELD_NUMBER, CELL(check_set) },
	{ "checks", FIELD_GROUP, .members = checks_fields },
	{ "reach", FIELD_GROUP, .members = reach_fields },
	{ "turns", FIELD_GROUP, .members = turns_fields },
	{ "cause", FIELD_GROUP, .members = cause_fields },
	{ "remedy", FIELD_TEXT, CELL(remedy) },
	{ "seat", FIELD_GROUP, .members = seat_fields },
	{ "command", FIELD_LIST, CELL(command) },
	{ "measured_at", FIELD_TEXT, CELL(measured_at) },
	{ "provenance", FIELD_GROUP, .members = provenance_fields },
	{ NULL },
};

bool source_is_first_hand(enum source source)
{
	return source == SOURCE_HERE || source == SOURCE_REMOTE;
}

static const char *slot_part(const char *text)
{
	return text ? digest_key(field_clip(text, CELL_TEXT_LIMIT)) : "";
}

/* The plain shape adds nothing, so the cells that were stored without a shape keep their slots. */
const char *cell_slot(const struct cell_key *key)
{
	const char *shape = policy_shape_text(&key->policy);

	return mem_printf("%s %s %s %d%d%d %s %s%s%s", key->vendor, key->platform, key->confinement,
			  key->vendor_sandbox, key->root, key->read_only_seat,
			  slot_part(key->image), slot_part(key->launcher), *shape ? " " : "",
			  slot_part(*shape ? shape : NULL));
}

const char *cell_plain_slot(struct cell_key key)
{
	key.policy = (struct policy_shape){ 0 };
	return cell_slot(&key);
}

json_t *cell_to_json(const struct cell *cell, bool output)
{
	const struct judgement judged = cell_judge(cell);
	json_t *record = json_object();

	json_object_set_new(record, "id", json_text(cell->id));
	field_write(key_fields, cell, output, record);
	json_object_set_new(record, "machine", json_text(ledger_name(cell->key.machine)));
	json_object_set_new(record, "verdict",
			    json_text(cell->id ? verdict_names[judged.verdict] : NULL));
	json_object_set_new(record, "reason",
			    json_text(cell->id ? judged.reason : "nobody looked"));
	json_object_set_new(record, "silent", json_boolean(judged.silent));
	json_object_set_new(record, "stale", json_boolean(cell->stale));
	if (cell->stale)
		json_object_set_new(record, "stale_reason", json_text(cell->stale));
	if (!cell->id)
		return record;
	field_write(fact_fields, cell, output, record);
	json_object_set_new(record, "source", json_text(source_names[cell->source]));
	json_object_set_new(record, "signer", json_text(cell->signer));
	return record;
}

int cell_from_json(const json_t *record, struct cell *cell, struct error *err)
{
	*cell = (struct cell){ 0 };
	if (field_check_record(record, 'c', err) < 0 ||
	    field_read(key_fields, record, cell, err) < 0)
		return -1;
	cell->id = mem_dup(json_text_at(record, "id"));
	if (field_read(fact_fields, record, cell, err) < 0)
		return -1;
	if (cell->check_set > CHECK_SET_CURRENT)
		return error_set(err, "check_set: %lld is newer than %d; upgrade cordon to read it",
				 (long long)cell->check_set, CHECK_SET_CURRENT);
	if (cell->check_set < CHECK_SET_FIRST)
		cell->check_set = CHECK_SET_FIRST;
	return 0;
}
