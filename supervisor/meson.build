supervisor_sources = files(
  'audit/audit.c', 'audit/chain.c', 'audit/changes.c', 'audit/denials.c', 'audit/digests.c', 'audit/fields.c',
  'audit/stacks.c', 'audit/summary.c',
  'commands/doctor.c', 'commands/options.c', 'commands/profile.c', 'commands/report.c', 'commands/run.c',
  'commands/why.c',
  'egress/furnish.c', 'egress/listen.c', 'egress/minting.c', 'egress/name_files.c', 'egress/secrets.c',
  'egress/start.c', 'egress/trust_files.c',
  'host/choose.c', 'host/findings.c', 'host/probe.c',
  'launch.c', 'main.c',
  'records/log_reader.c', 'records/runs.c',
  'report/block.c', 'report/output.c', 'report/page.c', 'report/reading.c',
  'setup/boundary.c', 'setup/environment.c', 'setup/helpers.c', 'setup/identity.c', 'setup/private.c', 'setup/user.c',
  'trap/arena.c', 'trap/channel.c', 'trap/getfd.c', 'trap/held_call.c', 'trap/hold.c', 'trap/job.c', 'trap/mail.c',
  'trap/mailbox.c', 'trap/notify.c', 'trap/release.c', 'trap/repair.c', 'trap/study.c', 'trap/supervisor.c',
  'trap/tasks.c', 'trap/threads.c', 'trap/tracer.c', 'trap/waiter.c', 'trap/watch.c',
)

subdir('report')

supervisor_dependencies = filters_dependencies + [dependency('jansson')]
