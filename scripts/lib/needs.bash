# shellcheck shell=bash
# Works out what test files need, from their kind and their "# Needs: WORD..." lines.
#
# A word is a group of scripts/packages.txt, a vendor of scripts/install-vendors, or a download
# of tests/heavy/fetch.

# needs_words FILE...: prints each word once.
needs_words() {
	local file
	{
		echo build unit
		for file; do
			[[ $file != *.bats ]] || echo run e2e
			sed -n 's/^# Needs: //p' "$file"
		done
	} | tr -s ' ' '\n' | sort -u
}

# needs_of FILE...: sets the arrays PACKAGE_GROUPS, VENDORS and DOWNLOADS.
needs_of() {
	local word vendors downloads
	vendors=$(scripts/install-vendors --list)
	downloads=$(tests/heavy/fetch --list)
	PACKAGE_GROUPS=() VENDORS=() DOWNLOADS=()
	for word in $(needs_words "$@"); do
		if grep -qFx -- "$word" <<<"$vendors"; then
			VENDORS+=("$word")
		elif grep -qFx -- "$word" <<<"$downloads"; then
			DOWNLOADS+=("$word")
		elif [[ $(packages_in "$word") ]]; then
			PACKAGE_GROUPS+=("$word")
		else
			die "a '# Needs:' line names '$word', which is no package group, vendor or download"
		fi
	done
	((${#VENDORS[@]} == 0)) || PACKAGE_GROUPS+=(vendors)
	((${#DOWNLOADS[@]} == 0)) || PACKAGE_GROUPS+=(fetch)
}
