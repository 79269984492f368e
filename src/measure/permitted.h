/*
 * Finds out what a vendor does with the permissions of a user's run, where they differ from those
 * of the turns that give the verdict. Runs in a measurement worker.
 */
#pragma once

#include "measure/turn.h"

/* Amends the `reach` of a cell that nests. `confined` is the turn that showed it. */
int permitted_measure(const struct turn *confined, struct cell *cell, struct error *err);
