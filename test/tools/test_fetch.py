"""FetchContent builds the checkout's last commit as part of an outside project."""

import unittest

from outside import CLANG, Outside
from support import SOURCE


class Fetched(Outside):
    def test_from_a_git_url(self) -> None:
        commit = self.call("git", "-C", SOURCE, "rev-parse", "HEAD").stdout.strip()
        self.cmake_project("build", f"-DSECMPI_GIT={SOURCE.as_uri()}", f"-DSECMPI_TAG={commit}",
                           f"-DCMAKE_C_COMPILER={CLANG}")
        self.expect_sealed("build/with_plugin", rewritten=True)
        self.expect_sealed("build/with_runtime", rewritten=False)
        cache = (self.folder / "build/CMakeCache.txt").read_text()
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", cache)
        self.assertFalse((self.folder / "build/_deps/secmpi-build/test").exists())


if __name__ == "__main__":
    unittest.main()
