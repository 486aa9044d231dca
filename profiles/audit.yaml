# For studying a program: every call on a file is logged, and each denial, exec and connect has its stack.
audit:
  level: files
  stacks: true
