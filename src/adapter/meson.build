adapter_sources = files(
  'command.c',
  'detect.c',
  'fingerprint.c',
  'image.c',
  'image_build.c',
  'index.c',
  'install.c',
  'profile.c',
  'settings.c',
  'vendor.c',
)
