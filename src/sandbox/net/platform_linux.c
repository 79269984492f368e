/* The door's socket calls on Linux, for cordon-door and the processes that open its listeners. */
#include "sandbox/net/platform.h"

#include <errno.h>
#include <linux/nsfs.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <resolv.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/file.h"
#include "base/host.h"
#include "base/process.h"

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

/*
 * A child does it, because no process can leave a user namespace. The caller owns that of the run,
 * and so has every capability there.
 */
void door_unlock_low_ports_of(int socket)
{
	auto_close int network = ioctl(socket, SIOCGSKNS);
	auto_close int owner = ioctl(network, NS_GET_USERNS);
	const pid_t pid = network < 0 ? -1 : fork();

	if (pid == 0) {
		if (setns(network, CLONE_NEWNET) == 0 ||
		    (setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0))
			door_unlock_low_ports();
		_exit(0);
	}
	if (pid > 0)
		process_wait(pid);
}

/* SIOCGSKNS needs CAP_NET_ADMIN over the socket's namespace. Any other failure counts as the host.
 */
bool door_socket_is_of_host(int socket)
{
	auto_close int network = ioctl(socket, SIOCGSKNS);
	struct stat theirs, ours;

	if (network < 0)
		return errno != EPERM;
	return fstat(network, &theirs) < 0 || stat("/proc/self/ns/net", &ours) < 0 ||
	       theirs.st_ino == ours.st_ino;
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
