supervisor_sources += files(
  'audit.c', 'chain.c', 'changes.c', 'denials.c', 'digests.c', 'fields.c', 'quick_sha.c', 'record.c', 'stacks.c',
  'summary.c', 'traffic.c',
)
