/*
 * What verbs other than `approve` do about git settings and hooks that are held for approval. Runs
 * in the `cordon` process.
 */
#pragma once

/* Screens the real git settings and hooks of a run that was killed, and says what it found. */
void held_recover(const char *workspace);
/*
 * After a whole undo: drops held changes that only remove something, as after a run that wiped the
 * hooks, since nothing is lost with them. Names whatever else is still held.
 */
void held_after_undo(const char *workspace);
