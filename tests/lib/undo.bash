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

# changing SCRIPT: runs it as a plain command with a checkpoint.
changing() { cordon run --checkpoint on -- sh -ec "$1"; }
