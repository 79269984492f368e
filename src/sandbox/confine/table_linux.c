/* The table of the confinements that Linux has. The supervisor selects from it. */
#include "sandbox/confine/confine.h"

extern const struct confinement_ops namespaces_ops, landlock_ops, bubblewrap_ops, container_ops,
	none_ops;

const struct confinement_ops *const confinements[CONFINEMENT_COUNT] = {
	[CONFINEMENT_NAMESPACES] = &namespaces_ops,
	[CONFINEMENT_LANDLOCK] = &landlock_ops,
	[CONFINEMENT_BUBBLEWRAP] = &bubblewrap_ops,
	[CONFINEMENT_CONTAINER] = &container_ops,
	[CONFINEMENT_NONE] = &none_ops,
};
