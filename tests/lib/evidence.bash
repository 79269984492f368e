# shellcheck shell=bash
# Evidence files for tests, made from cells that say what a test needs them to.

# cell [JQ-FILTER]: a cell that nests, on the machine "far", after the filter.
cell() {
	jq -cn '{id: "c1", machine: "far", platform: "linux", vendor: "tool", version: "1.0",
		confinement: "landlock", vendor_sandbox: "off", finished: true,
		checks: {baseline: {outcome: "allowed"}, control: {outcome: "allowed"},
			inside: {outcome: "allowed"}, outside: {outcome: "refused", errno: "EACCES"},
			grandchild: {outcome: "refused", errno: "EACCES"}},
		turns: {confined: {ending: "exited", status: 0, output: "kept words"},
			control: {ending: "exited", status: 0}},
		command: ["tool", "go"], measured_at: "2030-01-01T00:00:00Z",
		provenance: {kernel: "6.1", rung: "netns", vendor_digest: "d1"}}
		| '"${1:-.}"' | {cell: .}'
}

# shellcheck disable=SC2034
COLLIDES='.checks.inside.outcome = "not-asked"'

# machine [JQ-FILTER]: "far", which has that tool, namespaces and landlock.
machine() {
	jq -cn '{name: "far", identity: "f1", inventory: {at: "2030-01-02T00:00:00Z",
		platform: "linux", kernel: "6.1", confinements: ["namespaces", "landlock"],
		vendors: {tool: {version: "1.0", vendor_digest: "d1"}}}}
		| '"${1:-.}"' | {machine: .}'
}

# seal FILE: ends the lines on standard input with their digest.
seal() {
	local lines
	lines=$(cat)
	printf '%s\n{"end":{"digest":"%s"}}\n' "$lines" \
		"$(b2sum -l 256 <<<"$lines" | cut -d' ' -f1)" >"$1"
}

# write_export FILE: an export of the records on standard input.
write_export() {
	{ echo '{"type":"cordon-evidence","format":1}' && cat; } | seal "$1"
}

# Imports the records on standard input.
import_records() {
	write_export "$T/records" && cordon import "$T/records" >/dev/null
}

# A cell with markup, a terminal's controls and a table's bars wherever text can go.
hostile_cell() {
	# shellcheck disable=SC2016
	cell "$COLLIDES"' | .id = "chostile" | .vendor = "odd"
		| ("</pre><script>window.ran=1</script>\"><img src=x onerror=\"window.ran=1\">"
			+ "\u001b[2J\u202e\n# [a](http://a.test) | `b` " + "\u00e9" * 90) as $text
		| .version = $text | .launcher = $text | .remedy = $text | .command = [$text]
		| .cause = {program: $text, words: $text} | .checks.inside.detail = $text
		| .turns.confined.output = $text | .provenance.enclosure = $text'
}

# within MIB COMMAND...: exits as the command does, or with 99 if its peak memory was higher.
within() {
	python3 -c 'import os, resource, subprocess, sys
code = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10
print("peak", peak, "MiB", file=sys.stderr)
sys.exit(99 if peak > int(sys.argv[1]) and not os.getenv("CORDON_TEST_SANITIZED") else code)' "$@"
}
