#!/usr/bin/env bats
# The built-in backends, against the scripted model and against canned replies.

load ../lib/common
load ../lib/vendors

# backend NAME ARGUMENT...: by itself, outside any run.
backend() { "$LIBEXEC/cordon-agent" "$1" --url "$URL/v1" --model m "${@:2}"; }

# canned STATUS BODY: a server that gives every request this reply, and keeps the last in $T/request.
canned() {
	rm -f "$T/port"
	background python3 -IS "$BATS_TEST_DIRNAME/../fixtures/vendors/canned" "$1" "$2" "$T/request" \
		>"$T/port"
	eventually test -s "$T/port"
	URL=http://127.0.0.1:$(<"$T/port")
}

@test "agent-loop runs by name, is measured first, and its shell is confined" {
	model --tool shell --command "echo \"[\$OPENAI_API_KEY]\" >made; touch $T/outside/made"
	export OPENAI_API_KEY=dummy OPENAI_BASE_URL=$URL/v1 OPENAI_MODEL=m
	run -0 cordon run --host-port "$PORT" --read "$T/outside" --expect made -- agent-loop work
	said "checked on this machine"
	said DONE
	[[ $(<made) == "[]" && ! -e $T/outside/made ]]
	grep -q 'exit status 1' "$MODEL_LOG"
	run -0 backend agent-loop work
	[[ -e $T/outside/made ]]
}

@test "agent-loop keeps to its turn budget and its tool grant" {
	model --tool shell --command "touch made"
	local agent=(--gate off --host-port "$PORT" -- agent-loop --url "$URL/v1" --model m work)
	run -0 cordon run --tools edit "${agent[@]}"
	model_was_asked
	[[ ! -e made ]]
	run -53 cordon run --tools shell --max-turns 1 "${agent[@]}"
	said "reached its budget: turn budget"
	[[ -e made ]]
	run -0 cordon run --max-turns 2 "${agent[@]}"
}

@test "agent-loop keeps both ends of a flood, and does not wait for a background process" {
	model --tool shell --command 'echo first; head -c 3000000 /dev/zero | tr "\0" x; echo last
		sleep 300 & echo $! >sleeper'
	run -0 timeout 60 "$LIBEXEC/cordon-agent" agent-loop --url "$URL/v1" --model m work 3>&-
	kill "$(<sleeper)"
	grep -q 'first.*last.*exit status 0' "$MODEL_LOG"
}

@test "openai-compat writes its reply to the named file, inside the grant alone" {
	model --text 'é "reply"'
	local agent=(--host-port "$PORT" --read "$T/outside" -- openai-compat --url "$URL/v1" --model m)
	run -0 cordon run "${agent[@]}" --output reply --then 'cat reply' hello
	said "checked on this machine"
	said 'é "reply"'
	run -1 cordon run "${agent[@]}" --output "$T/outside/reply" --then 'echo next' hello
	never_said next
	[[ ! -e $T/outside/reply ]]
	run -0 backend openai-compat --output "$T/outside/reply" hello
	cmp reply "$T/outside/reply"
}

@test "a request carries the key and the prompt, and a streamed reply is put together" {
	canned 200 'data: {"choices":[{"delta":{"content":"a"}}]}

data: {"choices":[{"delta":{"content":"b"}}]}

data: [DONE]'
	OPENAI_API_KEY=dummy run -0 backend openai-compat --output reply --system rules - <<<question
	[[ $(<reply) == ab ]]
	output=$(<"$T/request")
	json_is '.key == "Bearer dummy" and .body == {model: "m", messages: [
		{role: "system", content: "rules"}, {role: "user", content: "question\n"}]}'
}

@test "a failed request or bad usage gets one line, and leaves the file as it was" {
	echo old >reply
	canned 401 '{"error": {"message": "bad key\u001b[2J"}}'
	run -1 backend openai-compat --output reply hello
	said 'HTTP 401: bad key\x1b[2J'
	canned 200 '<html>'
	run -1 backend openai-compat --output reply hello
	said "with no message"
	[[ $(<reply) == old ]]
	run -2 backend openai-compat hello
	said "--output"
	run -2 backend agent-loop --output reply hello
	said "unknown option --output"
	run -2 backend agent-loop --max-turns 0 hello
	run -2 backend agent-loop --url file:///etc hello
	((${#lines[@]} == 1))
}
