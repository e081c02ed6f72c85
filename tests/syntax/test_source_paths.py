import pytest

from satdlint.syntax.source_paths import is_test_file

TEST_PATHS = """
src/test/java/a/Helper.java core/src/integrationTest/java/A.java src/testFixtures/java/A.java
app/src/androidTest/java/A.java src/it/java/A.java src/testcases/org/A.java test/org/A.java
java/testing/org/A.java org.acme.ui.tests/src/A.java core-tests/src/main/java/A.java
src/PoolTest.java PoolTests.java TestPool.java PoolIT.java PoolTestCase.java src/test/Test.java
src/test/resources/project/src/main/java/A.java javatests/a/A.java
"""
PRODUCTION_PATHS = """
Contest.java Latest.java src/Testament.java contest/latest/A.java attestation/A.java
src/main/java/org/junit/Test.java src/main/java/a/test/ChiSquareTest.java SPLIT.java
src/it/acme/A.java Tester.java protests/A.java
"""


@pytest.mark.parametrize("path", TEST_PATHS.split())
def test_is_test_file_accepts_test_paths(path):
    assert is_test_file(path)


@pytest.mark.parametrize("path", PRODUCTION_PATHS.split())
def test_is_test_file_rejects_production_paths(path):
    assert not is_test_file(path)
