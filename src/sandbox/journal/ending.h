/* How a run or a measured turn ended, as the supervisor or a measurement worker records it. */
#pragma once

enum ending {
	/* No end was observed. A record has this value until its real ending is written. */
	ENDING_CUT,
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_DEADLINE,
};

/* Each ending's name in records, indexed by the enum and followed by NULL. */
extern const char *const ending_names[];
