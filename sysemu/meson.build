sysemu_sources = files(
  'base/base.c', 'base/base64.c', 'base/escape.c', 'base/file_set.c', 'base/files.c', 'base/links.c', 'base/map.c',
  'base/path.c', 'base/procfs.c', 'base/text.c',
  'call.c', 'guest.c', 'table.c',
  'calls/bind.c', 'calls/carry.c', 'calls/control.c', 'calls/directory.c', 'calls/entries.c', 'calls/exec.c',
  'calls/exec_check.c', 'calls/ipc.c', 'calls/limits.c', 'calls/lookup.c', 'calls/memory.c', 'calls/message.c',
  'calls/metadata.c', 'calls/open.c', 'calls/open_rules.c', 'calls/open_special.c', 'calls/paths.c', 'calls/rename.c',
  'calls/route.c', 'calls/self.c', 'calls/send.c', 'calls/socket.c', 'calls/status.c', 'calls/tasks.c', 'calls/xattr.c',
  'decode/arguments.c', 'decode/constants.c', 'decode/injection.c',
  'git/config.c', 'git/index.c', 'git/inert.c', 'git/layout.c',
  'net/address.c', 'net/dns.c', 'net/host.c', 'net/host_rules.c', 'net/network.c', 'net/proxy.c', 'net/receivers.c',
  'net/resolver.c', 'net/stand_ins.c', 'net/unix_names.c', 'net/url_path.c', 'net/wire.c',
  'policy/git_guard.c', 'policy/glob.c', 'policy/policy.c', 'policy/shield.c', 'policy/shield_build.c',
  'policy/tracked.c',
  'process/image.c', 'process/ipc.c', 'process/members.c', 'process/queue_opener.c',
  'view/build.c', 'view/entries.c', 'view/listings.c', 'view/place.c', 'view/plan.c', 'view/proc.c', 'view/resolve.c',
  'view/terminals.c', 'view/view.c',
)

# xxHash is compiled in from its header.
sysemu_dependencies = [threads, dependency('libmd'), dependency('libxxhash').partial_dependency(includes: true)]
sysemu = static_library('sysemu', sysemu_sources, include_directories: root, dependencies: sysemu_dependencies)
