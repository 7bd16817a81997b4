"""Times the action on a new runner, from the start of its install step to the start of the first check.

Usage: install.py BUILD-FOLDER
The release comes from a server on the loopback, so a real job adds its network's time.
"""

import os
import platform
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv[1]).resolve()
RUNS = 11
TARGET_SECONDS = 5


def sh(script: str, cwd: Path, **variables: str) -> str:
    env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", **variables}
    return subprocess.run(["bash", "-ec", script], cwd=cwd, env=env, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def publish(site: Path) -> Path:
    """Gives the published program."""
    version = sh("ci/version.sh", SOURCE)
    name = f"verigate-{version}-linux-{platform.machine()}"
    release = site / f"owner/verigate/releases/download/v{version}"
    release.mkdir(parents=True)
    shutil.copy(BUILD / "release" / platform.machine() / "bin/verigate", release / name)
    sh('ci/release/publishable.sh "$RELEASE" "$VERSION"', SOURCE, RELEASE=str(release), VERSION=version)
    return release / name


def seconds_to_first_check(repository: Path, runner: Path, server: str) -> float:
    runner.mkdir()
    variables = {
        "HOME": str(runner),
        "RUNNER_TOOL_CACHE": str(runner / "cache"),
        "GITHUB_ACTION_PATH": str(SOURCE),
        "GITHUB_WORKSPACE": str(repository),
        "GITHUB_OUTPUT": str(runner / "output"),
        "GITHUB_PATH": str(runner / "path"),
        "GATE_SERVER": server,
        "GATE_REPOSITORY": "owner/verigate",
        "GATE_CACHE": "false",
    }
    steps = """step() { bash "$GITHUB_ACTION_PATH/ci/github/$1.sh"; }
        step install; step cache; GATE_PROGRAM=$(sed -n s/^program=//p "$GITHUB_OUTPUT") step run"""
    start = time.time()
    if "Downloaded verigate" not in sh(steps, repository, **variables):
        sys.exit("install.py: the action did not download its release")
    return float((repository / ".verigate/logs/clock.log").read_text()) - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        megabytes = os.path.getsize(publish(work / "site")) / 1e6
        repository = work / "repository"
        repository.mkdir()
        (repository / "verigate.yml").write_text("checks: {clock: date +%s.%N}\n")
        sh("seq 100 | split -l1; git init -q -b main; git add -A; git -c user.name=Bench -c user.email=bench@example.org commit -qm all", repository)
        command = [sys.executable, str(SOURCE / "tests/integration/release_server.py"), str(work / "site")]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                address = server.stdout.readline().strip()
                median = statistics.median(seconds_to_first_check(repository, work / f"runner-{n}", address) for n in range(RUNS))
            finally:
                server.terminate()
    verdict = "met" if median <= TARGET_SECONDS else "missed"
    what = f"The action on a new runner, to the first check, {megabytes:.0f} MB from a local server"
    print(f"| {what} | {median:.2f} s | target | {TARGET_SECONDS:.1f} s | {median / TARGET_SECONDS:.2f} | 1, {verdict} |")


if __name__ == "__main__":
    main()
