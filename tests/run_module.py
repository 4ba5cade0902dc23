#!/usr/bin/env python3
"""Runs one module of unittest cases for Bazel, and reports each of them as GoogleTest does.

Usage, from the root of the project or of its runfiles: run_module.py MODULE [unittest options]
"""

import os
import sys
import unittest
from xml.etree import ElementTree


class XmlResult(unittest.TextTestResult):
    def startTestRun(self):
        self.started = []

    def startTest(self, test):
        super().startTest(test)
        self.started.append(test)

    def stopTestRun(self):
        suite = ElementTree.Element("testsuite", name=sys.argv[1])
        cases = {test: ElementTree.SubElement(suite, "testcase", name=test.id())
                 for test in self.started}
        for tag, outcomes in ("failure", self.failures + self.errors), ("skipped", self.skipped):
            for test, _ in outcomes:
                # A subtest's failure belongs to its test, and that of setUpClass to none.
                if (case := cases.get(getattr(test, "test_case", test))) is not None:
                    ElementTree.SubElement(case, tag)
        if path := os.environ.get("XML_OUTPUT_FILE"):
            ElementTree.ElementTree(suite).write(path)


class Loader(unittest.TestLoader):
    """With OWN_MPI=yes or no, it takes only the cases that run on rmacheck's own MPI, or do not."""

    def getTestCaseNames(self, case):
        own = "yes" if getattr(case, "on_own_mpi", False) else "no"
        return super().getTestCaseNames(case) if os.environ.get("OWN_MPI", own) == own else []


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path.insert(0, os.getcwd())
    sys.path.append("/usr/lib/python3/dist-packages")  # Debian's Selenium, under any Python.
    pattern = os.environ.get("TESTBRIDGE_TEST_ONLY")  # Bazel's --test_filter
    result = unittest.main(
        sys.argv[1], argv=sys.argv[1:] + (["-k", pattern] if pattern else []),
        testLoader=Loader(),
        testRunner=unittest.TextTestRunner(verbosity=2, resultclass=XmlResult), exit=False).result
    sys.exit(0 if result.wasSuccessful() and result.testsRun else 1)
