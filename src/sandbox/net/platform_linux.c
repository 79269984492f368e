/* The door's socket calls on Linux, for cordon-door and the processes that open its listeners. */
#include "sandbox/net/platform.h"

#include <linux/sockios.h>
#include <net/if.h>
#include <resolv.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"

int door_socket(int family, int type)
{
	return socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int door_accept(int listener)
{
	return accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

int door_unsent(int socket)
{
	int count;

	return ioctl(socket, SIOCOUTQ, &count) < 0 ? 0 : count;
}

void door_resolve_exactly(void)
{
	if (res_init() == 0)
		_res.options &= ~(unsigned long)(RES_DNSRCH | RES_DEFNAMES);
}

static int set_address(int control, struct ifreq *alias, unsigned long request,
		       const struct address *address)
{
	union address_socket value;

	address_to_socket(address, 0, &value);
	memcpy(&alias->ifr_addr, &value.v4, sizeof(value.v4));
	return ioctl(control, request, alias);
}

/* Errors are ignored here, because the bind() that follows reports the missing address. */
void door_claim_address(int control, const struct address *address)
{
	static unsigned aliases;
	const struct address one_host = address_v4((const uint8_t[]){ 255, 255, 255, 255 });
	struct ifreq alias = { 0 };

	(void)snprintf(alias.ifr_name, sizeof(alias.ifr_name), "lo:%u", aliases++);
	if (set_address(control, &alias, SIOCSIFADDR, address) == 0)
		set_address(control, &alias, SIOCSIFNETMASK, &one_host);
}

/*
 * This sysctl belongs to the network namespace, so the host's value does not change. If /proc/sys
 * is read-only, cordon-door later reports each bind() that fails.
 */
void door_unlock_low_ports(void)
{
	struct error ignored;

	file_put("/proc/sys/net/ipv4/ip_unprivileged_port_start", "0", &ignored);
}

const char *door_confine_gap(void)
{
	return host()->landlock_abi || host()->root
		       ? NULL
		       : "this kernel has no Landlock, so cordon's network proxy is not blocked "
			 "from reading your files";
}

int socket_tie_to_loopback(int socket)
{
	static const int index = LOOPBACK_INDEX;

	return setsockopt(socket, SOL_SOCKET, SO_BINDTOIFINDEX, &index, sizeof(index));
}
