# Installing packages from PyPI. To publish is a POST, and is refused.
files:
  home: "{workspace}"  # keeps ~/.cache, unless another profile names a home
network:
  http:
    - GET,HEAD pypi.org/*                # the index
    - GET,HEAD files.pythonhosted.org/*  # the packages
