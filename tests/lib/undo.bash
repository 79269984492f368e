# shellcheck shell=bash
# For tests of checkpoints: a project to damage, and a description of a tree to compare.

# A repository with a commit, uncommitted work, ignored files and a nested repository.
project() {
	git config --global user.name Test
	git config --global user.email test@example.org
	git init -q .
	mkdir src build empty
	printf '.env\nbuild/\n' >.gitignore
	seq 20 >src/main.c
	git add .
	git commit -qm first
	echo uncommitted >>src/main.c
	echo notes >notes.txt
	echo output >build/output
	install -m 600 /dev/stdin .env <<<SECRET=canary
	ln -s src/main.c link
	git init -q nested
	git -C nested commit -q --allow-empty -m nested
}

# tree [FIND-ARGUMENT...]: the type, mode, owner, link target and contents of all that is here.
tree() {
	find . "$@" -printf '%y %m %U %p %l\n' | LC_ALL=C sort
	find . "$@" -type f -exec sha256sum {} + | LC_ALL=C sort
}

# pause_at_checkpoint COMMAND...: starts a launch, and returns when it has made its plan and waits for
# the lock on the checkpoints. Its standard error goes to $T/said.
pause_at_checkpoint() {
	# shellcheck disable=SC2016 # The inner shell expands $T.
	background flock "$STATE/checkpoints/.lock" sh -c 'touch "$T/held"; until test -e "$T/go"; do sleep 0.05; done'
	eventually test -e "$T/held"
	background "$@" 2>"$T/said"
	PAUSED=$!
	eventually sh -c "ls -l /proc/$PAUSED/fd | grep -q checkpoints/.lock"
}

# Lets the paused launch go on, and returns its exit status.
resume_launch() {
	touch "$T/go"
	wait "$PAUSED"
}

# changing SCRIPT: runs it as a plain command with a checkpoint.
changing() { cordon run --checkpoint on -- sh -ec "$1"; }
