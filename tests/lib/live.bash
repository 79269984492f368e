# shellcheck shell=bash
# For tests that need a run to stay live.

# start_run [OPTION...] -- SCRIPT: runs SCRIPT, after which the run waits until it is ended.
# Sets RUN to its id, and SUPERVISOR to cordon's pid.
start_run() {
	local ready
	ready=$(mktemp "$T/ready.XXXXXX")
	background cordon run -q "${@:1:$#-1}" sh -c "${!#}; echo \$CORDON_RUN; exec sleep 170" \
		>"$ready" </dev/null
	# shellcheck disable=SC2034
	SUPERVISOR=$!
	eventually grep -qx 'r[0-9a-z]\{15\}' "$ready"
	# shellcheck disable=SC2034
	RUN=$(tail -n 1 "$ready")
}
