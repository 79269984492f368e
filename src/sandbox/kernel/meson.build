kernel_sources = files(
  'cgroup.c',
  'cleanup.c',
  'limits.c',
  'seatbelt_profile.c',
  'steps.c',
)
if linux
  kernel_sources += files(
    'broker_linux.c',
    'broker_sockets_linux.c',
    'isolate_linux.c',
    'landlock_abi_linux.c',
    'landlock_rules_linux.c',
    'listener_linux.c',
    'mount_linux.c',
    'notification_linux.c',
    'notify_linux.c',
    'remount_linux.c',
    'rootfs_linux.c',
    'seccomp_linux.c',
  )
else
  kernel_sources += files(
    'isolate_macos.c',
  )
endif
