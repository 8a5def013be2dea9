"""The manual's recipes, on a Slurm cluster of two nodes. `./dev slurm` runs this."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import pcap

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["TEST_BUILD"])
MARKERS = {"payload", "stdin", "stdout", "argument", "environment"}
SLURMS = MARKERS - {"payload"}
DELIVERED = "host-b got it in a Slurm step"

SET_UP = f"""#!/bin/bash
set -e
cmake --install "{BUILD}" --prefix /opt/secmpi >/dev/null
install -d -o alice /opt/local/alice
mpicc "{ROOT}/test/slurm/program.c" -o ~alice/prebuilt
mount -t tmpfs log /var/log
"""

# It runs as root on host-a. `user NAME SCRIPT` runs a script in that user's home.
PRELUDE = """set -eu
results=$PWD
trap 'cp ~alice/*.json /var/log/secmpi/* "$results" 2>/dev/null || true' EXIT
user() {
  local home
  home=$(getent passwd "$1" | cut -d: -f6)
  setpriv --reuid "$1" --regid "$1" --init-groups env -C "$home" HOME="$home" USER="$1" \
    OMPI_MCA_orte_tmpdir_base="$home" PATH="/opt/secmpi/bin:$PATH" bash -euc "$2"
}
batch() {
  user alice 'sbatch --quiet --wait --nodes=2 --ntasks-per-node=1 --output=out || s=$?
    cat out; exit ${s:-0}'
}
marked() {
  echo marker-of-the-stdin | MARKED=marker-of-the-environment \
    user alice "$* ./prebuilt marker-of-the-argument"
}
"""
SRUN = "srun --nodes=2 --mpi=pmix"
MPIRUN = "mpirun --map-by node -n 2 --stdin 1"
SALLOC = "salloc --quiet --nodes=2"


def recipe(page: str, phrase: str) -> str:
    """The block of shell on that page of the manual that holds the phrase."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    (found,) = [str(block) for block in blocks if phrase in block]
    return found.replace("=/local/", "=/opt/local/")


def batch(script: str) -> str:
    return f"batch <<'END'\n{script}\nEND\n"


class Cluster(unittest.TestCase):
    site = ""

    def run_script(self, script: str, succeeds: bool = True) -> str:
        """On a fresh cluster. Leaves the reports, and which markers crossed the cable."""
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            (folder / "set-up").write_text(SET_UP + self.site)
            (folder / "set-up").chmod(0o700)
            done = subprocess.run(
                ["timeout", "--signal=KILL", "120", ROOT / "tools/testbed/two-nodes", "--setup",
                 folder / "set-up", "--pcap", "wire", "--", "bash", "-c", PRELUDE + script],
                cwd=folder, env={"PATH": os.environ["PATH"]}, stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
            self.assertIn(done.returncode, [0] if succeeds else range(1, 77), done.stdout)
            self.reports = {path.name: json.loads(path.read_text())
                            for path in folder.glob("*.json")}
            self.wire = b"\0".join(pcap.payloads(folder / "wire"))
        self.seen = {name for name in MARKERS if f"marker-of-the-{name}".encode() in self.wire}
        return done.stdout

    def deliver(self, script: str) -> str:
        output = self.run_script(script)
        self.assertIn(DELIVERED, output)
        self.assertNotIn("secmpi:", output)
        return output

    def report(self, origin: str, launched: bool) -> Any:
        (report,) = self.reports.values()
        self.assertEqual((report["all_sealed"], report["key"]["origin"]), (True, origin))
        self.assertEqual([host["name"] for host in report["hosts"]], ["host-a", "host-b"])
        self.assertEqual("launcher_streams" in report["verdict"]["protected"], launched)
        self.assertIn("slurm", report["verdict"]["not_protected"])
        self.assertEqual(report["ranks"][0]["transports"], {"tcp" if launched else "mpi": [[1, 1]]})
        self.assertNotIn("payload", self.seen)
        return report


class Recipes(Cluster):
    REPORT = "export SECMPI_REPORT=report-%j.json\n"

    def test_control_plain_mpi_shows_every_marker(self) -> None:
        for launcher in (SRUN, f"{SALLOC} {MPIRUN}"):
            self.assertIn("after 20 bytes", self.deliver(f"marked {launcher}"))
            self.assertEqual(self.seen, MARKERS)

    def test_srun_with_a_key_file(self) -> None:
        output = self.deliver(
            f"{self.REPORT} export SECMPI_KEY_FILE=/opt/local/alice/secmpi.key\n"
            "user alice 'secmpi keygen &>/dev/null; secmpi info | grep fingerprint'\n"
            "unset SECMPI_KEY_FILE\n" + batch(recipe("deployment.md", "srun --mpi=pmix")))
        report = self.report("file", launched=False)
        self.assertIn(f"fingerprint {report['key']['fingerprint']}", output)
        self.assertEqual(list(self.reports), ["report-1.json"])
        self.assertEqual(report["job"],
                         {"id": "1", "step": "0", "source": "slurm", "size": 2, "uid": 4321})

    def test_srun_with_munge_leaves_only_what_is_slurms(self) -> None:
        self.deliver(f"{self.REPORT} marked {SRUN} --ntasks=2 secmpi run")
        self.report("munge", launched=False)
        self.assertEqual(self.seen, SLURMS)

    def test_only_the_jobs_user_opens_a_captured_credential(self) -> None:
        output = self.deliver(f"""marked {SRUN} secmpi run
            alice=0 bob=0
            sleep 1.5 # the kernel hands the capture over in blocks
            for credential in $(grep -aoP 'MUNGE:[\\w+/=]+:' wire | sort -u); do
              for name in alice bob; do
                if grep -qa 'secmpi key 1' <(user $name unmunge <<<"$credential" 2>&1); then
                  (($name += 1))
                fi
              done
            done
            echo "alice opened $alice and bob $bob"
            """)
        self.assertIn("alice opened 1 and bob 0", output)
        self.assertNotIn(b"secmpi key 1", self.wire)

    def test_a_key_file_on_one_node_only(self) -> None:
        output = self.run_script(f"""
            user alice 'secmpi keygen host-b/secmpi/key'
            user alice '{SRUN} bash -c "XDG_CONFIG_HOME=~/\\$HOSTNAME exec secmpi run ./prebuilt"'
            """, succeeds=False)
        self.assertRegex(output, "secmpi: no key file .* though rank 1 has a key.*on host-a")

    def test_launch_in_a_batch_script(self) -> None:
        self.deliver(self.REPORT + batch(recipe("deployment.md", "task=2\nsecmpi launch")))
        self.report("munge", launched=True)
        self.assertEqual(self.seen, set())

    def test_launch_leaves_only_the_environment(self) -> None:
        for origin, first in (("munge", ""), ("file", "user alice 'secmpi keygen' &>/dev/null\n")):
            output = self.deliver(f"{first}{self.REPORT} marked {SALLOC} secmpi launch {MPIRUN}")
            self.assertIn("after 20 bytes", output)
            self.report(origin, launched=True)
            self.assertEqual(self.seen, {"environment"})


class Enforcement(Cluster):
    site = recipe("deployment.md", "TaskProlog")
    AUDIT = recipe("deployment.md", "jq ")

    def test_a_job_that_never_mentions_secmpi(self) -> None:
        for script in (f"marked {SRUN}", batch(f"#!/bin/sh\n{SRUN} ./prebuilt"),
                       batch("#!/bin/sh\nmpirun ./prebuilt")):
            self.deliver(script)
            report = self.report("munge", launched=False)
            self.assertEqual(list(self.reports), [f"1-{report['run']}.json"])
            self.assertEqual(report["policies"][0]["settings"]["SECMPI_SCOPE"], "all")

    def test_mpirun_on_a_login_host(self) -> None:
        self.deliver("marked salloc --quiet --nodelist=host-b --ntasks=2 mpirun")
        (report,) = self.reports.values()
        self.assertEqual((report["all_sealed"], report["hosts"]),
                         (True, [{"name": "host-b", "ranks": [[0, 1]]}]))

    def test_a_setting_against_the_policy(self) -> None:
        output = self.run_script(f"SECMPI_SCOPE=internode marked {SRUN} && exit 1\n{self.AUDIT}")
        self.assertRegex(output, "\n1\t4321\tSECMPI_SCOPE .* line 2 of /etc/secmpi/policy")
        self.assertNotIn(DELIVERED, output)

    def test_a_cancelled_job_leaves_a_report_that_others_cannot_list(self) -> None:
        output = self.run_script(f"""
            user alice '{SRUN} ./prebuilt wait' &
            until grep -qs '"hosts"' /var/log/secmpi/*.json; do sleep 0.1; done
            scancel --signal=KILL 1
            wait
            user bob 'ls /var/log/secmpi' || true
            {self.AUDIT}""")
        self.assertIn("Permission denied", output)
        self.assertIn("1\t4321\tThe job has not finished", output)

    def test_requiring_the_launch(self) -> None:
        self.site += "echo require launch >>/etc/secmpi/policy\n"
        self.assertIn("requires `secmpi launch`", self.run_script(f"marked {SRUN}", succeeds=False))
        self.deliver(batch("#!/bin/sh\nsecmpi launch mpirun ./prebuilt"))
        self.assertTrue(self.report("munge", launched=True)["policies"][0]["requires_launch"])
        self.assertEqual(self.seen, set())


class Workers(Cluster):
    """One rank on a node of two processors, with no control group to hold it."""

    site = f"""mpicc "{ROOT}/test/slurm/threads.c" -o ~alice/threads
        sed -i s,task/none,task/affinity, /etc/slurm/slurm.conf
        """
    PROGRAM = "secmpi run ./threads"

    def workers(self, *commands: str) -> list[int]:
        """How many each command's rank has."""
        output = self.run_script("".join(f"user alice '{each}'\n" for each in commands))
        return [int(count) for count in re.findall(r"^workers: (\d+)$", output, re.MULTILINE)]

    def jobs(self, cpus: int) -> list[str]:
        size = f"--ntasks=1 --cpus-per-task={cpus}"
        mpirun = f"mpirun -n 1 --bind-to hwthread {self.PROGRAM}"
        return [f"srun {size} --mpi=pmix {self.PROGRAM}",
                f'sbatch --quiet --wait {size} --output=out --wrap "{mpirun}"; cat out',
                f"salloc --quiet --nodelist=host-b {size} {mpirun}"]

    def test_a_job_has_workers_only_on_processors_that_it_was_granted(self) -> None:
        self.assertEqual(self.workers(*self.jobs(1), *self.jobs(2)), [0, 0, 0, 1, 1, 1])

    def test_control_a_rank_that_cannot_see_slurm_takes_the_other_processor(self) -> None:
        self.assertEqual(self.workers(
            f"secmpi keygen; srun --ntasks=1 --mpi=pmix env SLURM_JOB_ID= {self.PROGRAM}"), [1])

    def test_where_slurm_binds_nothing_the_number_still_holds(self) -> None:
        self.site += "sed -i s,task/affinity,task/none, /etc/slurm/slurm.conf\n"
        self.assertEqual(self.workers(self.jobs(1)[0], self.jobs(2)[0]), [0, 1])


if __name__ == "__main__":
    unittest.main(verbosity=2)
