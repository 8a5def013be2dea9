"""The saved output of the commands other than ./dev bench, for docs/results.md."""

import re
from pathlib import Path

Row = dict[str, str]

# Each input's place in the build folder, and what writes it.
COMMANDS = {
    "bench/command.txt": "./dev bench",
    "apps.txt": "./dev apps --slots 1 --bind --repeats 5",
    "conformance.txt": "./dev conformance",
    "study.txt": "./dev study",
    "aes-study-results.md":
        "./dev build && SECMPI_KEY_FILE=build/dev-key build/bin/aes-study --bench --out build",
    "simulation.txt":
        "./dev build simulation && build/test/runtime/simulation/simulation >build/simulation.txt",
}


def require(folder: Path) -> None:
    missing = [f"dev: there is no {folder / name}; run {command}"
               for name, command in COMMANDS.items() if not (folder / name).is_file()]
    if missing:
        raise SystemExit("\n".join(missing))


class Log:
    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / name
        self.command = COMMANDS[name]
        self.text = self.path.read_text(encoding="utf-8")

    def lacks(self, what: str) -> SystemExit:
        return SystemExit(f"dev: {self.path} lacks {what}; run {self.command}")

    def find(self, pattern: str, what: str) -> re.Match[str]:
        if match := re.search(pattern, self.text, re.M):
            return match
        raise self.lacks(what)

    def origin(self, usual_machine: str) -> str:
        """From the two lines that tools/dev/keep.sh puts first."""
        command, machine = self.find(r"\A(\./dev .*)\n(.+)", "its command and machine").groups()
        if usual_machine:
            machine = machine.replace(usual_machine, "the same machine")
        return f"`{command}`, on {machine}"

    def table(self, start: str) -> list[Row]:
        """The rows of the first Markdown table from the line that starts so."""
        text = self.find(rf"^(?={re.escape(start)})(?:[^|\n].*\n\n)?((?:\|.*\|\n){{3,}})",
                         f"the table '{start}'")[1]
        heading, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")]
                             for line in text.splitlines())
        return [dict(zip(heading, row)) for row in rows]
