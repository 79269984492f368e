# shellcheck shell=bash
# For tests that look for cordon's note in what an agent sends to the scripted model.

markers_are() {
	jq -se "[.[].markers[]?] | unique | $1" "$MODEL_LOG" >/dev/null ||
		fail "not true: $1 of $(cat "$MODEL_LOG") ${output-}"
}

# note_reaches VENDOR MARKER [ARGUMENT...]: the model gets MARKER from the user's own instructions,
# and the note unless that is turned off. Only the note names the marked host.
note_reaches() {
	with_real_vendors
	local note before expected
	before=$(ls -A)
	for note in on off; do
		model --marker zqxj
		real_turn "$1"
		run -0 cordon run --gate off --agent-note $note --allow-net zqxjnote.invalid \
			"${AGENT[@]}" "${@:3}" </dev/null
		expected='"zqxjnote", '
		[[ $note == on ]] || expected=
		markers_are ". == ([$expected\"$2\"] | sort)"
	done
	[[ $(ls -A) == "$before" ]]
}
