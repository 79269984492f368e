#include "egress/door_wire.h"

const char *const door_role_names[] = { "proxy", "dns", "direct", "publish", NULL };
