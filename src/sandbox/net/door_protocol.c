/* Defines the names of the listeners' roles, for the supervisor and cordon-door. */
#include "sandbox/net/door_protocol.h"

const char *const door_role_names[] = { "proxy", "dns", "direct", "publish", NULL };
