# Installing packages with npm. To publish is a PUT, and is refused.
files:
  programs: [node, npm, npx]
  home: "{workspace}"  # keeps ~/.npm, unless another profile names a home
network:
  registries: [npm]  # those of your own npm configuration, never the workspace's
