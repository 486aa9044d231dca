supervisor_sources = files(
  'audit/audit.c', 'audit/chain.c', 'audit/changes.c', 'audit/denials.c', 'audit/digests.c', 'audit/fields.c',
  'audit/record.c', 'audit/stacks.c', 'audit/summary.c', 'audit/traffic.c',
  'commands/arguments.c', 'commands/compare.c', 'commands/doctor.c', 'commands/learn.c', 'commands/log.c',
  'commands/log_filter.c', 'commands/ls.c', 'commands/options.c', 'commands/profile.c', 'commands/report.c',
  'commands/rm.c', 'commands/run.c', 'commands/why.c',
  'egress/furnish.c', 'egress/listen.c', 'egress/minting.c', 'egress/name_files.c', 'egress/secrets.c',
  'egress/start.c', 'egress/trust_files.c',
  'host/choose.c', 'host/findings.c', 'host/probe.c',
  'launch.c', 'main.c',
  'records/conduct.c', 'records/credentials.c', 'records/event_print.c', 'records/facts.c', 'records/log_check.c',
  'records/log_reader.c', 'records/plain_json.c', 'records/runs.c', 'records/screen.c', 'records/steady_names.c',
  'records/vetting.c', 'records/wishes.c',
  'report/block.c', 'report/output.c', 'report/page.c', 'report/reading.c',
  'setup/boundary.c', 'setup/environment.c', 'setup/helpers.c', 'setup/identity.c', 'setup/private.c', 'setup/user.c',
  'trap/arena.c', 'trap/channel.c', 'trap/getfd.c', 'trap/held_call.c', 'trap/held_ops.c', 'trap/hold.c', 'trap/job.c',
  'trap/mail.c', 'trap/mailbox.c', 'trap/notify.c', 'trap/release.c', 'trap/repair.c', 'trap/study.c',
  'trap/supervisor.c', 'trap/tasks.c', 'trap/threads.c', 'trap/tracer.c', 'trap/waiter.c', 'trap/watch.c',
)
# `picket learn` knows a cloud's metadata address as the gateway does.
supervisor_sources += files('gateway/reach.c')

subdir('report')

supervisor_dependencies = filters_dependencies + [dependency('jansson')]
