#!/usr/bin/env bats
# The HTML matrix, in headless Chromium.
# Needs: chromium
# shellcheck disable=SC2016
# Runs as: user

load ../lib/common
load ../lib/evidence
load ../lib/live
load ../lib/vendors

# browse [--no-script] PAGE EXPRESSION...: an array of their values, then the browser's notes.
browse() {
	set -o pipefail
	"$BATS_TEST_DIRNAME/../fixtures/html/browse.py" "$@" | jq -s .
}

setup() {
	common_setup
	cordon measure proc --confinement namespaces
	cordon probe
	{
		machine '.inventory.vendors += {odd: {}, old: {vendor_digest: "d2"}}'
		cell && hostile_cell && cell '.id = "cstale" | .vendor = "old"'
	} | import_records
	cordon matrix --format html >page.html
}

@test "the page loads nothing, and a vendor's text stays text even with no content policy" {
	grep -v Content-Security-Policy page.html >bare.html
	for page in page.html bare.html; do
		run -0 browse $page 'window.ran' 'document.querySelectorAll("script, img").length' \
			'document.getElementById("far:chostile").querySelector("pre").textContent'
		json_is '.[0] == null and .[1] == 1 and (.[2] | startswith("</pre><script>"))'
		json_is '.[3] | (.requests | length) == 1 and .complaints == []'
	done
	# The control: the same text as markup does run.
	sed 's/&lt;/</g; s/&gt;/>/g' bare.html >unescaped.html
	run -0 browse unescaped.html 'window.ran'
	json_is '.[0] == 1'
}

@test "with no script, a cell opens to its evidence, beside the claims and the limits" {
	run -0 browse --no-script page.html 'document.body.innerText' \
		'document.querySelector("a[href=\"#far:c1\"]").click()' 'document.body.innerText' \
		'document.querySelector(":target .close").click()' 'document.body.innerText'
	json_is '.[0] == .[4] and (.[0] | contains("kept words") | not)'
	json_is '.[2] as $text | all("kept words", "tool go", "refused, EACCES", "2030-01-01";
		inside($text))'
	json_is '.[0] as $text | all("The host can jail\tyes", "is jailed\tyes\tproc:",
		"Egress is cut\tyes", "is jailed\tunmeasured\todd, old:", "1 cell stale",
		"yes\ttool (imported, unsigned):", "3 cells imported without a signature"; inside($text))'
}

@test "the filter narrows by machine, vendor and verdict" {
	steps=()
	for words in "far stale" "proc nests" "no-such" ""; do
		steps+=("filter.value = '$words', filter.dispatchEvent(new Event('input')),
			[...document.querySelectorAll('.row > tr > th, #nothing')]
				.filter(e => e.offsetParent).map(e => e.firstChild.textContent)")
	done
	run -0 browse page.html "${steps[@]}"
	json_is '.[:3] == [["old"], ["proc"], ["No cell matches the filter."]]'
	json_is '.[3] | contains(["proc", "tool", "old", "odd"])'
}

@test "fresh, failed, stale and blank differ in more than colour" {
	run -0 browse page.html '["NESTS", "failed", "stale", "blank"].map(name => {
		const cell = document.querySelector(".grid ." + name);
		return [cell.firstChild.textContent, getComputedStyle(cell, "::before").content];
	})'
	json_is '.[0] | transpose | map(unique | length) == [4, 4]'
}

@test "each vendor has a plain answer, and a yes beside a failed cell names its confinement" {
	{
		machine '.inventory.vendors += {old: {vendor_digest: "d2"}}'
		cell "$COLLIDES"' | .id = "cfailed" | .confinement = "namespaces"'
	} | import_records
	printf 'run: {allow_net: "*.com"}\n' >config.yaml
	cordon measure proc --confinement namespaces --config config.yaml
	cordon matrix --format html --config config.yaml >page.html
	run -0 browse page.html '[...document.querySelectorAll(".vendors tr")].map(e => e.innerText)' \
		'document.querySelector(".policy").innerText'
	json_is '.[0] | any(test("^proc\tyes\tonly under namespaces\negress is cut: no")) and
		any(test("^tool\tyes\tonly under landlock .*; it fails under namespaces$")) and
		any(test("^old\tunknown"))'
	json_is '.[1] | test("digest\n[0-9a-f]{64}") and contains("*.com (")'
}

# One run of each kind. The toy changes nothing, and the first plain command reaches a server.
with_runs() {
	with_toy
	cordon run -q --checkpoint on -- toy
	cordon run -q --checkpoint off --gate off --confinement none --egress open -- toy
	cordon measure toy --confinement namespaces # It supersedes the cell of the first run.
	model
	cordon run -q --checkpoint on --allow-net "127.0.0.1:$PORT" -- sh -c \
		'curl -s --noproxy "" "$1" >"<img src=x onerror=window.ran=1>"' - "$URL"
	start_run --allow-net allowed.invalid -- :
	cordon allow "$RUN" later.invalid </dev/null
	cordon stop "$RUN"
	cordon matrix --format html >page.html
}

COUNTS='Object.fromEntries([...document.querySelectorAll(".signoff:has(.counts)")].map(card => [
	card.querySelector("h3").firstChild.textContent.replace(": ", ""),
	[...card.querySelectorAll(".counts a")].map(count => count.textContent)]))'

@test "the sign-off counts the period's runs, and each link leads to its evidence" {
	with_runs
	run -0 browse --no-script page.html "$COUNTS" \
		'[...document.links].map(a => a.hash.slice(1)).filter(id => id != "closed" && !document.getElementById(id))' \
		'document.querySelector(".counts .unconfined").click(),
			[...document.querySelectorAll(":target ~ .runs > *")].filter(e => e.offsetParent).map(e => e.innerText)' \
		'document.querySelector(".hosts a").click(), document.querySelector("[open] > :target").innerText' \
		'document.querySelector(".run.gated a").click(), document.querySelector(":target").innerText' \
		'document.querySelectorAll("img").length' \
		'[...document.querySelectorAll(".vendors th")].map(e => e.innerText)'
	json_is '.[0] == {toy: ["2 in all", "1 gated", "1 unconfined", "1 egress not cut", "1 did nothing"],
		"plain commands": ["2 in all", "1 widened"]}'
	json_is '.[1] == [] and (.[2] | length == 1 and (.[0] | contains("unconfined")))'
	json_is ".[3] | contains(\"reached\n127.0.0.1:$PORT\") and contains(\"<img\") and contains(\"intact\")"
	json_is '(.[4] | contains("NESTS")) and .[5] == 0'
	json_is '.[6][:3] == ["proc", "toy", "plain commands"]'
	run -0 cordon matrix --format html --since "$(date -u +%Y-%m-%dT%H:%M:%SZ -d '+2 seconds')"
	never_said 'class="counts"'
	never_said "is not whole"
	sed -i 's/"confined":false/"confined":true/' "$STATE"/runs/r*.jsonl
	run -0 cordon matrix --format html
	said "<b>1</b> record in doubt"
	said "is not whole"
}

@test "the page fits a wide screen, a narrow one and paper" {
	with_runs
	local fits='document.documentElement.scrollWidth <= innerWidth'
	run -0 browse page.html "$fits" width=360 "$fits" width=700 media=print "$fits" \
		'[...document.querySelectorAll(".detail, .run, .scroll, .runs")].every(e => e.offsetParent &&
			e.scrollWidth <= e.clientWidth + 1 && e.scrollHeight <= e.clientHeight + 1)'
	json_is '.[:4] == [true, true, true, true]'
}
