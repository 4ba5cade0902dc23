# The package that .bazelrc and WORKSPACE belong to.

exports_files([
    "LICENSE",
    "README.md",
])
