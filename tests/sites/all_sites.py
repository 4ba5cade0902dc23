"""What `./dev test --sites` runs."""

import unittest

from tests.sites import bundle_test, libraries_test


def load_tests(loader, *_):
    return unittest.TestSuite(map(loader.loadTestsFromModule, (bundle_test, libraries_test)))
