/* Opens the scripted model's listening socket, in a measurement worker or in cordon-model. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>

#include "base/fd.h"
#include "base/mem.h"
#include "measure/model_protocol.h"

int model_listen(uint16_t *port, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t length = sizeof(address);
	auto_close int listener = socket(AF_INET, SOCK_STREAM, 0);
	const int on = 1;

	if (listener < 0 || fcntl(listener, F_SETFD, FD_CLOEXEC) < 0 ||
	    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) < 0 ||
	    bind(listener, (struct sockaddr *)&address, length) < 0 ||
	    listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &length) < 0)
		return error_sys(err, "listen", mem_printf("127.0.0.1:%u", *port));
	*port = ntohs(address.sin_port);
	return fd_take(&listener);
}
