subdir('conformance')
