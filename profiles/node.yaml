# Installing packages with npm. To publish is a PUT, and is refused.
files:
  programs: [node, npm, npx]
  home: "{workspace}"  # keeps ~/.npm, unless another profile names a home
network:
  registries: [npm]  # those of your own npm configuration, never the workspace's
env:
  set: {npm_config_cafile: /etc/picket/ca-bundle.pem}  # an npmrc's own would shut out the run's authority
