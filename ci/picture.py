"""Draws a real failing run for the README. Usage: picture.py VERIGATE-PROGRAM OUTPUT.svg"""

import contextlib
import html
import os
import pty
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent / "examples/make"
# The project's table is out of date, so the last check exits 0 and yet changes a file.
MATRIX = "checks:\n  test: make -s test\n  table: make -s table\n"
EXPECTED_STATUS = 3

BACKGROUND, FOREGROUND = "#0d1117", "#e6edf3"
STYLES = {
    "1": 'font-weight="bold"',
    "2": 'fill="#9198a1"',
    "31": 'fill="#ff7b72"',
    "32": 'fill="#56d364"',
    "33": 'fill="#e3b341"',
}
FONT_SIZE, CELL_WIDTH, LINE_HEIGHT, MARGIN = 14, 8.5, 19, 18
COLOUR = re.compile(r"\x1b\[([\d;]*)m")


def run_on_terminal(program: Path, folder: Path, env: dict[str, str]) -> str:
    """The gate prints colour only to a terminal."""
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [program, "run"], cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal
    ) as gate:
        os.close(terminal)
        output = b""
        # Linux reports the end of a terminal's output as an error.
        with contextlib.suppress(OSError):
            while chunk := os.read(screen, 4096):
                output += chunk
    os.close(screen)
    if gate.returncode != EXPECTED_STATUS:
        sys.exit(f"picture: expected exit {EXPECTED_STATUS}, got {gate.returncode}\n{output.decode()}")
    return output.decode()


def failing_run(program: Path) -> list[str]:
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home) / "project"
        shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns("build", ".verigate"))
        (folder / "verigate.yml").write_text(MATRIX)
        env = {"PATH": os.environ["PATH"], "HOME": home, "TERM": "xterm", "GIT_CONFIG_NOSYSTEM": "1"}
        git = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.org"]
        for words in (["init", "-q", "-b", "main"], ["add", "-A"], ["commit", "-qm", "Example"]):
            subprocess.run(git + words, cwd=folder, env=env, check=True)
        output = run_on_terminal(program, folder, env)
    # The status line is erased before anything else is printed in its place.
    return [line.rpartition("\r\x1b[K")[2] for line in output.rstrip().split("\r\n")]


def spans(line: str) -> str:
    first, *rest = COLOUR.split(line)
    drawn = html.escape(first, quote=False)
    for codes, text in zip(rest[::2], rest[1::2]):
        style = " ".join(STYLES[code] for code in codes.split(";") if code != "0")
        escaped = html.escape(text, quote=False)
        drawn += f"<tspan {style}>{escaped}</tspan>" if style else escaped
    return drawn


def picture(lines: list[str]) -> str:
    width = round(max(len(COLOUR.sub("", line)) for line in lines) * CELL_WIDTH) + 2 * MARGIN
    height = len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = [
        f'<text x="{MARGIN}" y="{MARGIN + FONT_SIZE + row * LINE_HEIGHT}" xml:space="preserve">{spans(line)}</text>'
        for row, line in enumerate(lines)
        if line
    ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" fill="{FOREGROUND}" font-size="{FONT_SIZE}"'
            ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{BACKGROUND}"/>',
            *rows,
            "</svg>\n",
        ]
    )


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    lines = ["\x1b[1m$ verigate run\x1b[0m", *failing_run(Path(sys.argv[1]).resolve())]
    Path(sys.argv[2]).write_text(picture(lines))


if __name__ == "__main__":
    main()
