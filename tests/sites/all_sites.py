"""What `./dev test --sites` runs."""

import unittest

from tests.sites import bundle_test, libraries_test, s390x_test


def load_tests(loader, *_):
    modules = bundle_test, libraries_test, s390x_test
    return unittest.TestSuite(map(loader.loadTestsFromModule, modules))
