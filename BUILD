# The package that .bazelrc and WORKSPACE belong to.

exports_files([
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
])
