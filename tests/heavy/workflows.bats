#!/usr/bin/env bats
# The workflows for GitHub Actions, which can only be checked here, and not run.
# Runs as: user
# Needs: actionlint
# shellcheck disable=SC2016

load ../lib/common

SOURCE=$BATS_TEST_DIRNAME/../..

actionlint() { "$CORDON_TEST_CACHE/actionlint/bin/actionlint" "$@"; }

@test "actionlint accepts the workflow and the manual's recipe, and rejects a mistyped one" {
	sed -n '/^```yaml$/,/^```$/{/^```/!p}' "$SOURCE/docs/ci.md" >recipe.yml
	grep -q 'cordon run' recipe.yml
	actionlint recipe.yml "$SOURCE"/.github/workflows/*.yml
	sed 's/matrix\.os/matrix.system/' "$SOURCE/.github/workflows/measure.yml" >mistyped.yml
	run -1 actionlint mistyped.yml
	said '"system" is not defined'
}

@test "the workflow's steps from the probe on work, and leave an export and a matrix" {
	export GITHUB_STEP_SUMMARY=$T/summary
	sed -n 's/^ *\(run: \)\{0,1\}\(cordon .*\)/\2/p' "$SOURCE/.github/workflows/measure.yml" >"$T/steps"
	run -0 bash -e "$T/steps"
	grep -q NESTS evidence.jsonl
	grep -q NESTS matrix.html
	grep -q NESTS "$GITHUB_STEP_SUMMARY"
}
