/* Recognises Linux's network file systems by their statfs() type. Runs in any cordon process. */
#include "ledger/volume.h"

#include <stddef.h>
#include <stdint.h>
#include <sys/vfs.h>

#include "base/macro.h"

bool volume_is_shared(const char *directory)
{
	static const uint32_t shared[] = {
		0x00006969, /* NFS */
		0xff534d42, /* CIFS */
		0xfe534d42, /* SMB2 */
		0x65735546, /* FUSE: sshfs, GlusterFS, virtiofs */
		0x01021997, /* 9P */
		0x00c36400, /* Ceph */
		0x5346414f, /* AFS */
		0x7461636f, /* OCFS2 */
		0x01161970, /* GFS2 */
		0x0bd00bd0, /* Lustre */
		0x47504653, /* GPFS */
		0x19830326, /* BeeGFS */
	};
	struct statfs volume;

	if (statfs(directory, &volume) < 0)
		return false;
	for (size_t i = 0; i < COUNT(shared); i++)
		if ((uint32_t)volume.f_type == shared[i])
			return true;
	return false;
}
