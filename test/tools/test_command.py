"""Help, keygen and run."""

import re
import shutil
import unittest

from support import BUILD, SECMPI, SOURCE, Case

COMMANDS = ["launch", "keygen", "check", "run", "info", "calibrate", "bench"]
# In a child, to show that the preload is inherited.
IS_LOADED = ["sh", "-c", "grep -q libsecmpi /proc/self/maps; exit $?"]


class Help(Case):
    def test_version_and_wrong_usage(self) -> None:
        self.assertRegex(self.call(SECMPI, "--version").stdout, r"^secmpi \d+\.\d+\.\d+\n$")
        self.assertIn("Usage", self.call(SECMPI, status=2).stderr)
        for words in (["frob"], ["--frob"], ["keygen", "a", "b"], ["keygen", "-f"], ["run"],
                      ["run", "-x"], ["check"], ["check", "--format", "xml", "a.c"],
                      ["check", "-p"], ["check", "-j0", "a.c"], ["check", "-Iinclude", "a.c"]):
            self.assertRegex(self.call(SECMPI, *words, status=2).stderr, "^secmpi: .*--help")
        self.assertEqual(list(self.folder.iterdir()), [])

    def complete(self, *words: str) -> list[str]:
        script = ('source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _secmpi;'
                  'echo "${COMPREPLY[@]}"')
        return self.call("bash", "-c", script, SOURCE / "packaging/completion.sh", SECMPI,
                         *words).stdout.split()

    def test_help_manual_and_completion_agree(self) -> None:
        manual = (BUILD / "packaging/secmpi.1").read_text().replace("\\-", "-")
        listed = re.findall(r"^  (?!secmpi|mpirun)([a-z]+)  ", self.call(SECMPI, "-h").stdout, re.M)
        self.assertEqual(listed, COMMANDS)
        self.assertEqual(self.complete("")[:len(COMMANDS)], COMMANDS)
        for command in COMMANDS:
            self.assertRegex(self.call(SECMPI, command, "--help").stdout, "(?i)example")
            self.assertIn(f".B {command}\n", manual)
        for option in self.complete("check", "-"):
            self.assertIn(option, manual)
        self.assertEqual(self.complete("check", "--pre"), ["--preloaded"])
        self.assertEqual(self.complete("check", "--format", "s"), ["sarif"])

    def test_every_rule_is_documented(self) -> None:
        rules = [line.split()[:2]
                 for line in self.call(SECMPI, "check", "--list-rules").stdout.splitlines()]
        section = (SOURCE / "docs/checker.md").read_text().split("\n## Rules\n")[1]
        tables = section.split("\n## ")[0].split("These are notes")
        self.assertCountEqual([[name, level] for level, text in zip(("error", "note"), tables)
                               for name in re.findall(r"^\| `(\S+)` \|", text, re.M)], rules)


class Keygen(Case):
    def test_default_place_is_private_and_never_overwritten(self) -> None:
        words = ["env", "-u", "SECMPI_KEY_FILE", "-u", "XDG_CONFIG_HOME", f"HOME={self.folder}",
                 str(SECMPI), "keygen"]
        key = self.folder / ".config/secmpi/key"
        self.assertIn(str(key), self.call(*words).stdout)
        self.assertEqual(key.stat().st_mode & 0o777, 0o600)
        self.assertEqual(key.parent.stat().st_mode & 0o777, 0o700)
        first = key.read_bytes()
        self.assertIn(str(key), self.call(*words, status=1).stderr)
        self.assertEqual(key.read_bytes(), first)
        self.call(SECMPI, "keygen", "other key")
        self.assertNotEqual((self.folder / "other key").read_bytes(), first)

    def test_a_folder_that_cannot_be_made(self) -> None:
        self.write("file", "")
        self.assertIn("file/x", self.call(SECMPI, "keygen", "file/x/key", status=1).stderr)


class Run(Case):
    def test_arguments_status_and_preload_pass_through(self) -> None:
        self.call(*IS_LOADED, status=1)
        self.call(SECMPI, "run", *IS_LOADED)
        done = self.call(SECMPI, "run", "sh", "-c", 'printf "%s|" "$@" "$LD_PRELOAD"; exit 7', "sh",
                         "a b", "", "--help", status=7, env={"LD_PRELOAD": "libm.so.6"})
        self.assertRegex(done.stdout, r"^a b\|\|--help\|[^:]*libsecmpi[^:]*:libm.so.6\|$")
        self.assertEqual(done.stderr, "")

    def copy_to(self, name: str) -> str:
        for part in ("bin/secmpi", "lib/libsecmpi.so.0"):
            (self.folder / name / part).parent.mkdir(parents=True)
            shutil.copy(BUILD / part, self.folder / name / part)
        return f"{name}/bin/secmpi"

    def test_a_prefix_that_ld_preload_cannot_hold(self) -> None:
        for name in ("a space", "a:colon", "$ORIGIN") * 2:
            command = f"{name}/bin/secmpi" if (self.folder / name).exists() else self.copy_to(name)
            done = self.call(command, "run", *IS_LOADED, env={"TMPDIR": str(self.folder)})
            self.assertEqual(done.stderr, "")
        next(self.folder.glob("secmpi-*")).chmod(0o777)
        done = self.call(command, "run", "true", env={"TMPDIR": str(self.folder)}, status=125)
        self.assertIn("not a folder of yours alone", done.stderr)

    def test_a_damaged_or_missing_runtime(self) -> None:
        command = self.copy_to("prefix")
        runtime = self.folder / "prefix/lib/libsecmpi.so.0"
        runtime.write_bytes(runtime.read_bytes()[:5000])
        self.assertIn("cut short", self.call(command, "run", "true", status=125).stderr)
        runtime.unlink()
        self.assertIn("No such file", self.call(command, "run", "true", status=125).stderr)

    def test_programs_that_preloading_cannot_reach(self) -> None:
        self.write("a.c", "int main(void) { return 0; }")
        self.write("mpi.c", "int PMPI_Init(void) { return 0; }")
        self.call("cc", "a.c", "-o", "plain")
        self.call("cc", "a.c", "-o", "static", "-static")
        self.call("cc", "a.c", "mpi.c", "-o", "own-mpi")
        plain = (self.folder / "plain").read_bytes()
        self.write("set-user", plain).chmod(0o4700)
        self.write("set-group", plain).chmod(0o2710)
        self.write("foreign", plain[:18] + b"\x15\x00" + plain[20:]).chmod(0o700)
        self.write("script", "#! ./static -x\n").chmod(0o700)
        self.write("text", "echo\n").chmod(0o700)
        self.write("not-executable", plain)
        self.call(SECMPI, "run", "./plain")
        for name, cause in {"static": "statically linked", "script": "statically linked",
                            "own-mpi": "MPI library linked into it", "set-user": "set-user-ID",
                            "set-group": "set-group-ID", "foreign": "another kind of processor",
                            "text": "#!", "not-executable": "Permission denied",
                            ".": "not a regular file"}.items():
            self.assertIn(cause, self.call(SECMPI, "run", f"./{name}", status=126).stderr)
        self.assertIn("./plain", self.call(SECMPI, "run", "plain", status=127).stderr)


if __name__ == "__main__":
    unittest.main()
