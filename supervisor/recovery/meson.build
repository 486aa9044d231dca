supervisor_sources += files(
  'git_objects.c', 'holdings.c', 'hunks.c', 'landing_plan.c', 'landing_steps.c', 'last_word.c', 'ledger.c', 'patch.c',
  'recovery.c', 'retention.c', 'review.c', 'scratch.c', 'seal.c', 'tidy.c',
)
