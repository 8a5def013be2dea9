"""Strangers at the ports of a launched job do not stop it, and hold a bounded number of sockets."""

import re
import sys

from launching import HERE, PROGRAM, SECMPI, Case, across, main, with_agent

# The job's daemon on the second host is held back until the strangers are there.
USER = f"""
    await() {{ until [ -e "$1" ]; do sleep 0.05; done; }}
    knock() {{
      ports=$(ss -Htln | awk '$4 !~ /^(127|\\[::1)/ {{ sub(/.*:/, "", $4); print $4 }}' |
        sort -u | xargs)
      sleep 600 | $TWO_HOSTS_SSH host-b {sys.executable} {HERE}/stranger.py $ports &
      await knocked; rm knocked
    }}
    # Only root sees that a socket is the tunnel's. One that nobody has accepted has no inode.
    held() {{ ss -Htnpe | awk '!/ ino:0 / && (/secmpi-tunnel/ || !/users:/)' | wc -l; }}
    "$@" & job=$!
    await asked; knock; touch allowed
    await ready.0; await ready.1; knock
    until [ $(held) -gt 400 ]; do sleep 0.1; done; sleep 2
    echo "held: $(held)"
    touch go; wait $job"""


class Strangers(Case):
    def test_before_and_while_the_job_runs(self) -> None:
        agent = self.script("agent", "touch asked; until [ -e allowed ]; do sleep 0.05; done\n"
                                     'exec $TWO_HOSTS_SSH "$@"')
        output = self.succeed(["--clean", "--exec"], [
            self.script("user", USER), SECMPI, "launch", *across(*with_agent(agent)), PROGRAM,
            "wait"])
        self.assertEqual(output.count(" of 2 on "), 2, output)
        self.assertNotIn("secmpi:", output)
        early, late = map(int, re.findall(r"knocked at (\d+)", output))
        self.assertGreater(late, early)
        self.assertIn(int(output.split("held: ")[1].split()[0]), range(400, 512 + 16))


if __name__ == "__main__":
    main()
