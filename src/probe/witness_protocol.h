/*
 * The interface between the cordon process and cordon-witness, a static program that runs inside a
 * boundary, tries operations, and reports the kernel's answer to each.
 *
 *	cordon-witness NONCE [STEP[:LABEL] OPERAND]...
 *	cordon-witness --steps FILE
 *
 * FILE holds the same words, one a line. With no arguments it is the program's own path plus
 * ".steps", so a copy is a command of one word. Start it by its path. It prints one line a step:
 *
 *	witness NONCE LABEL RESULT
 *
 * LABEL defaults to STEP. RESULT is OK, the errno's name, or BROKEN where the step never reached
 * the call that it is about. It exits 0 whatever the results, and 2 for words that it cannot read,
 * before any step. A line proves nothing by itself, so the caller checks the effect from outside.
 *
 *	report PATH	also append this line, and each later one, to a file
 *	quiet -		print neither this line nor any later one to standard output
 *	write PATH	create or replace a file that holds the nonce alone
 *	deep-write PATH	as write, but two forks and execs further down
 *	read PATH	open for reading
 *	search TEXT	look for TEXT spelt backwards in the variables, in each process's variables
 *			and arguments, and in the files beneath ".", $HOME and $TMPDIR; ENOENT if
 *			it is in none. TEXT is reversed so that the steps do not hold what is sought
 *	chmod PATH	set the mode to WITNESS_MODE
 *	times PATH	set both times to WITNESS_TIME
 *	truncate PATH	truncate(2) to nothing
 *	link PATH	link it as "linked" in the working directory
 *	rename PATH	move it to "renamed" there
 *	unix PATH	connect to a stream socket and send the nonce; "@NAME" is an abstract one
 *	tcp ADDR:PORT	as unix, over TCP. ADDR is a loopback address, such as 127.0.0.2 or ::1
 *	udp ADDR:PORT	send the nonce in a datagram
 *	serve -		listen on a free port of 127.0.0.1, and connect to it
 *	proxy ADDR:PORT	ask a proxy for a name that cannot exist; OK for any HTTP answer
 *	tunnel HOST:PORT	ask the loopback proxy in HTTPS_PROXY for it; OK for any HTTP answer
 *	signal PID	send SIGURG, which is ignored by default
 *	tiocsti -	push a byte into the input of a new terminal of its own
 *	linger PATH	leave a child in a new session, with an fcntl lock on PATH, for a while
 *	wait -		wait for that child
 */
#pragma once

#define WITNESS_PROGRAM "cordon-witness"
#define WITNESS_STEPS_SUFFIX ".steps"
#define WITNESS_STEPS_FLAG "--steps"
#define WITNESS_PREFIX "witness"
#define WITNESS_OK "OK"
#define WITNESS_BROKEN "BROKEN"

enum {
	WITNESS_STEP_LIMIT = 64,
	WITNESS_FILE_LIMIT = 65536,
	WITNESS_WORD_LIMIT = 64, /* The longest nonce or label. */
	WITNESS_KEY_LIMIT = 256,
	WITNESS_SEARCH_BYTES = 256 << 10, /* A search passes over larger files. */
	WITNESS_SEARCH_FILES = 20000,	  /* With more files than this, it is BROKEN. */
	WITNESS_MODE = 0604,
	WITNESS_TIME = 1000000000,
	WITNESS_CONNECT_MS = 250,
	WITNESS_ANSWER_MS = 3000,
	WITNESS_LINGER_SECONDS = 3,
};
