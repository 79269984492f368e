/* Recognises macOS's network file systems by the lack of MNT_LOCAL. Runs in any cordon process. */
#include "ledger/volume.h"

#include <sys/mount.h>

bool volume_is_shared(const char *directory)
{
	struct statfs volume;

	return statfs(directory, &volume) == 0 && !(volume.f_flags & MNT_LOCAL);
}
