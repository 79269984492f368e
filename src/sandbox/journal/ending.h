/* How a run or a turn ended. */
#pragma once

enum ending {
	ENDING_CUT, /* Nobody saw it end: what a record says until it is amended. */
	ENDING_EXITED,
	ENDING_SIGNALLED,
	ENDING_DEADLINE,
};

extern const char *const ending_names[];
