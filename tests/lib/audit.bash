# shellcheck shell=bash
# For the tests of the chain of runs and of the system's log.

# Prints the ids of this machine's journals, oldest first.
run_ids() { find "$STATE/runs" -name '*.jsonl' -printf '%f\n' | sed 's/\.jsonl$//' | LC_ALL=C sort; }

# Makes three runs, and names their ids A, B and C.
three_runs() {
	local word ids
	for word in first second third; do cordon run -q -- echo "$word" >/dev/null; done
	mapfile -t ids < <(run_ids | tail -3)
	export A=${ids[0]} B=${ids[1]} C=${ids[2]}
}

# found ID INTEGRITY [OPTION...]: verify fails, and says this of that run.
found() {
	run -1 cordon verify --runs "${@:3}"
	said "$1 $2: "
}

own_config() { install -D -m 644 /dev/stdin "$HOME/.config/cordon/config.yaml" <<<"$1"; }

# append_sealed FILE JSON: adds a line whose digest fits, as the owner of the file can.
append_sealed() {
	local digest
	digest=$(printf %s "$(tail -1 "$1" | jq -r .digest)${2%\}}" | b2sum -l 256)
	echo "${2%\}},\"digest\":\"${digest%% *}\"}" >>"$1"
}

# rewrite_record OLD NEW [ID]: replaces text in every journal, marks ID as pruned, and computes every
# digest again, as the owner of the files can. It follows docs/audit.md, and shares no code with cordon.
rewrite_record() {
	python3 - "$STATE" "$@" <<-'E'
		import hashlib, json, os, sys
		state, old, new, *pruned = sys.argv[1:]
		def sealed(entry, previous):
		    entry.pop("digest", None)
		    body = json.dumps(entry, separators=(",", ":"), ensure_ascii=False)[:-1]
		    digest = hashlib.blake2b((previous + body).encode(), digest_size=32).hexdigest()
		    return f'{body},"digest":"{digest}"}}\n', digest
		links = [json.loads(line) for line in open(f"{state}/chain")]
		head, renamed, chain = "0" * 64, {}, ""
		for link in links + [{"event": "pruned", "runs": [run]} for run in pruned]:
		    if link["event"] == "start":
		        path, digest, text = f"{state}/runs/{link['run']}.jsonl", "", ""
		        for entry in [json.loads(line.replace(old, new)) for line in open(path)]:
		            before = entry["digest"]
		            if "previous" in entry:
		                entry["previous"] = head
		            line, digest = sealed(entry, digest)
		            renamed[before], text = digest, text + line
		        open(path, "w").write(text)
		    if "journal" in link:
		        link["journal"] = renamed[link["journal"]]
		    line, head = sealed(link, head)
		    chain += line
		open(f"{state}/chain", "w").write(chain)
		for run in pruned:
		    os.unlink(f"{state}/runs/{run}.jsonl")
	E
}
