"""The testbed ends a job that ignores signals, however many it gets itself: `timeout` sends two."""

import os
import signal
import subprocess
import time
import unittest
from pathlib import Path

import testbed


class CleanUp(unittest.TestCase):
    def test_no_process_outlives_a_testbed_that_is_told_to_stop(self) -> None:
        job = ["sh", "-c", "trap '' TERM; echo ready; sleep 20; echo survived"]
        with subprocess.Popen([testbed.TWO_HOSTS, "--exec", "--", *job], start_new_session=True,
                              stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True) as hosts:
            assert hosts.stdout
            self.assertEqual(hosts.stdout.readline(), "ready\n")
            while hosts.poll() is None:
                os.killpg(hosts.pid, signal.SIGTERM)
                time.sleep(0.001)
            self.assertEqual(hosts.stdout.read(), "")


if __name__ == "__main__":
    testbed.succeed(["--probe"], [], Path.cwd())
    unittest.main()
