"""Times verigate beside its peers. Usage: bench.py BUILD-FOLDER [ROW...]"""

import json
import os
import platform
import shlex
import shutil
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

BUILD = Path(sys.argv[1]).resolve()
WORK = BUILD / "bench"
NAMES = [f"c{i}" for i in range(16)]
NO_CACHE = f"rm -rf {WORK}/home/.local/state/verigate/hashes"
BWRAP = "bwrap --unshare-all --die-with-parent --ro-bind / / --dev /dev --proc /proc --tmpfs /tmp /bin/true"
HOOKS = "run --all-files"
LEFTHOOK = "lefthook run pre-commit --all-files"


def sh(script: str, cwd: Path = WORK) -> str:
    return subprocess.run(["bash", "-ec", script], cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def tree(name: str, fill: str) -> Path:
    """A repository with 16 empty checks for each tool, made once."""
    root = WORK / name
    if (root / ".git/ready").exists():
        return root
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    sh(fill, root)
    hook = {"entry": "/bin/true", "language": "system", "pass_filenames": False, "always_run": True}
    files = {
        "verigate.yml": {"checks": {name: ["/bin/true"] for name in NAMES}},
        ".pre-commit-config.yaml": {"repos": [{"repo": "local", "hooks": [{"id": n, "name": n, **hook} for n in NAMES]}]},
        "lefthook.yml": {"pre-commit": {"fail_on_changes": "always", "jobs": [{"run": "/bin/true", "name": n} for n in NAMES]}},
    }
    for file, content in files.items():
        (root / file).write_text(json.dumps(content))
    sh("git init -q; git add -A; git -c gc.auto=0 commit -qm all; sync; sleep 1; git status >/dev/null; touch .git/ready", root)
    return root


def many(count: int) -> Path:
    return tree(f"files-{count}", f"for d in $(seq {count // 100}); do mkdir $d; seq 100 | split -l1 - $d/f; done")


def linux() -> Path:
    return tree("linux", r"tar -xf /usr/src/linux-source-*.tar.xz --strip-components=1 --no-same-owner; sed -i '\|^/\*$|d' .gitignore")


def medians(cwd: Path, commands: list[str], rounds: int, runs: int = 1, prepare: str = "true") -> list[float]:
    """In milliseconds. The commands take turns, since a machine's drift is larger than their differences."""
    report = WORK / "hyperfine.json"
    options = ["-N", "--style=none", f"--runs={runs}", f"--prepare={prepare}", f"--export-json={report}"]
    times: list[list[float]] = [[] for _ in commands]
    for turn in range(1 + rounds):
        subprocess.run(["hyperfine", *options, *commands], cwd=cwd, check=True, stderr=subprocess.DEVNULL)
        if turn > 0:  # The first fills the caches.
            for own, result in zip(times, json.loads(report.read_text())["results"]):
                own += result["times"]
    return [statistics.median(own) * 1000 for own in times]


def peak(cwd: Path, command: str) -> float:
    """In MB."""
    return int(sh(f"/usr/bin/time -f %M {command} 2>&1 >/dev/null | tail -1", cwd)) * 1024 / 1e6


def peak_of_check(check: dict[str, object]) -> float:
    (WORK / "one.yml").write_text(json.dumps({"ignore": ["out"], "checks": {"c": check}}))
    sh("git init -q one")
    result = peak(WORK / "one", f"verigate run --allow-dirty -f {WORK}/one.yml")
    sh(f"verigate verify -f {WORK}/one.yml", WORK / "one")
    return result


def row(work: str, ours: float, peer: str, theirs: float, target: float | None, unit: str = "ms") -> None:
    verdict = "" if target is None else f"{target:g}, {'met' if ours <= target * theirs else 'missed'}"
    print(f"| {work} | {ours:.1f} {unit} | {peer} | {theirs:.1f} {unit} | {ours / theirs:.2f} | {verdict} |", flush=True)


def small() -> None:
    exec_true = "verigate exec -- /bin/true"
    ours, start, bwrap = medians(many(100), [exec_true, "verigate --version", BWRAP], 30, 10)
    row("`exec -- /bin/true`", ours, "bubblewrap", bwrap, 2)
    row("`--version`", start, "bubblewrap", bwrap, None)
    peers = [f"prek {HOOKS}", LEFTHOOK, f"pre-commit {HOOKS}"]
    bare = f"sh -c '{'; '.join([BWRAP] * len(NAMES))}'"
    ours, prek, lefthook, pre_commit, launches = medians(many(100), ["verigate run", *peers, bare], 20, 3)
    for peer, theirs, target in [("prek", prek, 0.9), ("lefthook", lefthook, 1), ("pre-commit", pre_commit, None), ("16 bubblewrap launches", launches, None)]:
        row("16 checks, 100 files", ours, peer, theirs, target)


def fingerprint() -> None:
    sh(f"git ls-files -z > {WORK}/list", linux())
    ours, floor = medians(linux(), ["verigate fingerprint", f"{BUILD}/tests/hash_floor {WORK}/list"], 11, prepare=NO_CACHE)
    row("Large tree, fingerprint, no cache", ours, "SHA-256 alone", floor, 1.25)
    ours, git = medians(linux(), ["verigate fingerprint", "git status"], 15, 3)
    row("Large tree, fingerprint, cached", ours, "`git status`", git, 0.9)


def large() -> None:
    modes = [f"verigate run --workspace {mode}" for mode in ("in-place", "read-only", "isolated")]
    in_place, read_only, isolated, prek, lefthook = medians(linux(), [*modes, f"prek {HOOKS}", LEFTHOOK], 9)
    row("Large tree, 16 checks, in place", in_place, "prek", prek, 0.6)
    row("Large tree, 16 checks, read-only", read_only, "lefthook", lefthook, 0.75)
    row("Large tree, 16 checks, isolated", isolated, "lefthook", lefthook, 0.75)
    wide = tree("wide", "for d in $(seq 5000); do mkdir -p $((d % 50))/$d; seq 16 | split -l1 - $((d % 50))/$d/f; done")
    ours, prek = medians(wide, ["verigate run", f"prek {HOOKS}"], 9)
    row("80,000 small files in 5,000 folders, 16 checks, in place", ours, "prek", prek, 0.6)


def clean() -> None:
    root = linux()
    afresh = f"sh -c 'rm -rf {WORK}/home/.local/state/verigate/checkouts {WORK}/added; git worktree prune; sync'"
    ours, git = medians(root, ["verigate run --clean", f"git worktree add -q --detach {WORK}/added"], 3, prepare=afresh)
    row("Large tree, 16 checks, first clean run", ours, "`git worktree add`", git, 1.2)
    sh(afresh, root)
    row("Peak memory, first clean run", peak(root, "verigate run --clean"), "target", 150, 1, "MB")
    files = " ".join(sh("git ls-files '*.c' | awk 'NR % 3000 == 0' | head -10", root).split())
    try:
        edit = f"sh -c 'echo | tee -a {files}'"
        ours, prek = medians(root, ["verigate run --clean", f"prek {HOOKS}"], 9, prepare=edit)
        row("The next, after a change to ten files", ours, "prek", prek, 0.5)
        row("Peak memory, the next", peak(root, "verigate run --clean"), "target", 150, 1, "MB")
    finally:
        sh(f"git checkout -q {files}", root)


def monorepo(name: str, files: int, dependencies: int = 0) -> Path:
    """16 packages of that many files, each with an empty check for verigate and for Turborepo."""
    root = WORK / name
    if (root / ".git/ready").exists():
        return root
    shutil.rmtree(root, ignore_errors=True)
    texts = {
        "package.json": json.dumps({"name": "all", "packageManager": "npm@10.0.0", "workspaces": ["packages/*"]}),
        "turbo.json": json.dumps({"tasks": {"check": {}}}),
        "verigate.yml": json.dumps({"dependencies": ["node_modules"], "checks": {n: {"run": ["/bin/true"], "inputs": [f"packages/{n}/"]} for n in NAMES}}),
        ".gitignore": "node_modules\n.turbo\n",
    }
    for package in NAMES:
        texts[f"packages/{package}/package.json"] = json.dumps({"name": package, "version": "1.0.0", "scripts": {"check": "true"}})
        texts |= {f"packages/{package}/src/{i // 50}/{i}.js": f"export const value = '{package} {i}';\n" * 20 for i in range(files - 1)}
    texts |= {f"node_modules/m{i // 100}/{i // 10 % 10}/{i}.js": f"exports.value = {i};\n" * 20 for i in range(dependencies)}
    for path, text in texts.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    sh("npm install --silent --offline --package-lock-only --no-audit", root)
    sh("git init -q; git add -A; git -c gc.auto=0 commit -qm all; sync; sleep 1; git status >/dev/null; touch .git/ready", root)
    return root


def carry() -> None:
    root, run, turbo = monorepo("monorepo", 1250), "verigate run --reuse", "turbo run check --no-update-notifier"
    # Each time in a package that the last run did not check.
    (WORK / "edit.sh").write_text("""
        last=$(git diff --name-only | cut -d/ -f2 | tr -d c); git checkout -q .
        date +%N >> packages/c$(( (${last:-0} + 1) % 16 ))/src/0/0.js""")
    edit = f"sh {WORK}/edit.sh"

    def changed(place: Path, commands: list[str], rounds: int) -> list[float]:
        times = medians(place, commands, rounds, prepare=edit)
        assert "15 carried" in sh(f"{edit}; {run}; git checkout -q .", place)
        return times

    ours, theirs = medians(root, [run, turbo], 15, 3)
    assert "16 carried" in sh(run, root) and "FULL TURBO" in sh(f"{turbo} 2>&1", root)
    row("16 packages of 1,250 files, nothing changed", ours, "Turborepo", theirs, 0.5)
    one, theirs = changed(root, [run, turbo], 21)
    row("One file changed", one, "Turborepo", theirs, 0.5)
    larger = monorepo("monorepo-10", 12_500)
    more, fewer = medians(WORK, [f"{run} -C {larger}", f"{run} -C {root}"], 11)
    row("Ten times the files, nothing changed", more, "20,000 files", fewer, 10)
    row("The same, one file changed", changed(larger, [run], 7)[0], "20,000 files", one, 10)
    installed = monorepo("monorepo-installed", 1250, 100_000)
    sweep = f"find {installed}/node_modules -size -0"
    more, fewer, floor = medians(WORK, [f"{run} -C {installed}", f"{run} -C {root}", sweep], 15)
    row("What 100,000 files under `dependencies` add", more - fewer, "a stat sweep, by `find`", floor, 1)
    (WORK / "veil.yml").write_text(json.dumps({"checks": {"veiled": {"run": "true", "inputs": ["1/"]}, "plain": "true"}}))
    script = "import os, timeit; print(min(timeit.repeat(lambda: os.stat('1/faa'), number=2000)) / 2000 * 1e6)"
    veiled, plain = (float(sh(f'verigate exec --sandbox landlock -f {WORK}/veil.yml --as {check} -- python3 -c "{script}"', many(100))) for check in ("veiled", "plain"))
    row("Under landlock, `stat` in a check with `inputs`", veiled, "without", plain, None, "µs")


def hooks() -> None:
    for count in (100, 20000):
        place = many(count)
        sh(f"echo HEAD $(git rev-parse HEAD) refs/heads/main {'0' * 40} > {WORK}/refs", place)
        sh("verigate hook install pre-push --force; verigate run --reuse", place)
        push, verify = medians(place, [f"sh -c '.git/hooks/pre-push < {WORK}/refs'", "sh -c 'verigate verify'"], 15, 3)
        row(f"The pre-push hook after a run, {count:,} files", push, "`verify`", verify, 1)
        sh("verigate hook uninstall pre-push", place)


def notes() -> None:
    """Of 10,000 commits, one has a receipt or each has. All but the last are imported, for speed."""
    places = [WORK / f"notes-{count}" for count in (10_000, 1)]
    for place, count in zip(places, (10_000, 1)):
        shutil.rmtree(place, ignore_errors=True)
        sh(f"git clone -q {many(100)} {place}")
        branch = sh("git symbolic-ref HEAD", place).strip()
        commit = "commit {}\ncommitter Bench <bench@example.org> 0 +0000\ndata 0\n"
        steps = [f"reset {branch}\nfrom {branch}^0\n"]
        steps += [f"{commit.format(branch)}M 644 inline n\ndata <<END\n{n}\nEND\n" for n in range(10_000)]
        subprocess.run(["git", "fast-import", "--quiet"], cwd=place, input="".join(steps), text=True, check=True)
        sh("git reset -q --hard; verigate run", place)
        receipt = json.loads((place / ".verigate/receipt.json").read_text())
        steps = [commit.format("refs/notes/verigate")]
        for ids in sh(f"git log --format='%H %T' -{count - 1} HEAD~1", place).splitlines():
            line = json.dumps({**receipt, "signatures": [{"sig": ids[:40]}]}, separators=(",", ":"))
            steps += [f"M 644 inline {name}\ndata <<END\n{line}\nEND\n" for name in ids.split()]
        subprocess.run(["git", "fast-import", "--quiet"], cwd=place, input="".join(steps), text=True, check=True)
        sh("verigate attach; git gc -q", place)
    more, one = medians(WORK, [f"verigate verify --notes -C {place}" for place in places], 15, 5)
    row("`verify --notes`, 10,000 commits' receipts", more, "one commit's", one, 2)


def output() -> None:
    sh(f"git ls-files -z '*.c' | xargs -0 cat 2>/dev/null | head -c 200000000 > {WORK}/text", linux())
    settings = {"readable": f"{WORK}/text", "limits": {"output": "1GiB"}, "checks": {"c": ["cat", f"{WORK}/text"]}}
    (WORK / "output.yml").write_text(json.dumps(settings))
    commands = [f"sh -c 'verigate run -f {WORK}/output.yml | cat'", f"sh -c 'cat {WORK}/text | cat'"]
    ours, cat = medians(many(100), commands, 11, prepare="rm -rf .verigate")
    row("200 MB of output, redacted and kept", ours, "`cat`", cat, 6)


def build() -> None:
    root = tree("googletest", "cp -R /usr/src/googletest/. .; echo build > .gitignore")
    script = "cmake -B build -G Ninja -DBUILD_GMOCK=OFF -Dgtest_build_samples=ON && ninja -C build && build/googletest/sample1_unittest"
    ours, bare = medians(root, [f"verigate run --check c '{script}'", f"bash -c '{script}'"], 7, prepare="rm -rf build")
    row("Building and testing GoogleTest", ours, "no gate", bare, 1.02)


def loopback() -> None:
    # What is on PATH is shown to a check, wherever the build folder is.
    path = f"PATH={BUILD}/tests:$PATH"
    commands = [f"{path} verigate exec --sandbox landlock -- loopback_load", f"{path} loopback_load"]

    def measure(work: str) -> list[float]:
        turns = [[float(sh(f"{command} {work}", many(100))) for command in commands] for _ in range(31)]
        return [statistics.median(times) for times in zip(*turns)]

    ours, bare = measure("connect")
    row("Under landlock, a connection", ours, "no gate", bare, None, "µs")
    row("What that adds", ours - bare, "target", 200, 1, "µs")
    ours, bare = measure("transfer")
    row("Under landlock, 2 GiB over one connection", ours, "no gate", bare, 1.1)


def services() -> None:
    """What a service adds to a run, against starting it by hand, waiting for its port and stopping it."""
    initdb = next(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    servers = {
        # By default Redis looks for a signal every 100 ms, which would hide the difference.
        "Redis": "exec redis-server --port 15439 --save '' --hz 500",
        "PostgreSQL": f"{initdb} --no-sync -D $TMPDIR/db; exec {initdb.with_name('postgres')} -D $TMPDIR/db -k $TMPDIR -p 15439 -c fsync=off",
    }
    as_nobody = "setpriv --reuid=65534 --regid=65534 --clear-groups" if os.geteuid() == 0 else ""
    for name, line in servers.items():
        service = {"run": line, "ready": 15439, "non-root": True}
        checks = {"served": {"run": ["/bin/true"], "services": "s"}, "alone": ["/bin/true"]}
        (WORK / "services.yml").write_text(json.dumps({"services": {"s": service}, "checks": checks}))
        (WORK / "by-hand.sh").write_text(f"""
            export TMPDIR=$(mktemp -d -p $1); chmod 777 $TMPDIR; cd $TMPDIR
            {as_nobody} bash -ec {shlex.quote(line)} &
            exec 9<> <(:)
            until {{ : <>/dev/tcp/127.0.0.1/15439; }} 2>/dev/null; do read -t 0.001 -u 9; done
            kill $(jobs -p); wait $(jobs -p); rm -r $TMPDIR""")
        # By hand, the data goes to the kind of place that the backend gives it.
        for backend, place in [("namespaces", "/dev/shm"), ("landlock", "/tmp")]:
            run = f"verigate run --sandbox {backend} -f {WORK}/services.yml --only"
            served, alone, by_hand = medians(many(100), [f"{run} served", f"{run} alone", f"bash {WORK}/by-hand.sh {place}"], 31)
            row(f"Starting and stopping {name}, {backend}", served - alone, "by hand", by_hand, None)
            row("What that adds", served - alone - by_hand, "target", 50, 1)


def container() -> None:
    """Needs an engine that has the image BENCH_IMAGE."""
    image, engine = os.environ.get("BENCH_IMAGE"), os.environ.get("VERIGATE_ENGINE", "docker")
    if image is None:
        print("| A check in a container | not measured: set BENCH_IMAGE | | | | |")
        return
    (WORK / "image.yml").write_text(json.dumps({"image": image, "checks": {"c": ["/bin/true"]}}))
    os.environ["PATH"] += ":/usr/sbin"  # Root's podman needs iptables.
    bare = f"{engine} run --rm"
    commands = [f"verigate run -f {WORK}/image.yml", f"{bare} {image} /bin/true", f"{bare} --network=none {image} /bin/true"]
    ours, usual, offline = medians(many(100), commands, 11)
    row("A run of one check in a container", ours, f"`{engine} run`", usual, 1.2)
    row("The same", ours, "with `--network=none`", offline, None)


def memory() -> None:
    sh(NO_CACHE)
    row("Peak memory, large tree", peak(linux(), "verigate run"), "target", 100, 1, "MB")
    row("Peak memory, 10 GB of output", peak(many(100), "verigate run --check c 'head -c 10G < <(yes a line of ordinary output)'"), "target", 40, 1, "MB")
    bound = 2 * 64 * 2**20 / 1e6 + 30
    flood = {"run": "head -c 1G < <(yes a line of ordinary output)", "limits": {"output": "64MiB"}}
    row("Peak memory, 64 MiB of output kept", peak_of_check(flood), "target", bound, 1, "MB")
    cases = "".join(f'<testcase classname="suite.Class{n // 100}" name="case_{n}" time="0.001"/>\n' for n in range(1_000_000))
    (WORK / "report.xml").write_text(f"<testsuite>{cases[:cases.rindex('<', 0, 64 * 2**20 - 32)]}</testsuite>")
    tests = {"run": f"mkdir -p out; cp {WORK}/report.xml out", "readable": f"{WORK}/report.xml", "junit": "out/report.xml"}
    row("Peak memory, a 64 MiB JUnit report", peak_of_check(tests), "target", bound, 1, "MB")
    sh("git init -q huge; truncate -s 10G huge/file")
    row("Peak memory, one 10 GB file", peak(WORK / "huge", "verigate run --allow-dirty --check c true"), "target", 40, 1, "MB")


def scale() -> None:
    roots = [many(800_000), many(80_000)]
    runs = [f"verigate run -C {root}" for root in roots]
    for cache, prepare in [("no cache", NO_CACHE), ("cached", "true")]:
        more, fewer = medians(WORK, runs, 3, prepare=prepare)
        row(f"800,000 files, 16 checks, {cache}", more, "80,000", fewer, 12)
    sh(NO_CACHE)
    peaks = [peak(WORK, run) for run in runs]
    row("800,000 files, peak memory", peaks[0], "80,000", peaks[1], 12, "MB")


def install() -> None:
    subprocess.run([sys.executable, Path(__file__).with_name("install.py"), BUILD], check=True)


def main() -> None:
    (WORK / "home").mkdir(parents=True, exist_ok=True)
    # The peers' own binaries, without npm's launcher before them.
    peers = [file.parent for name in ("prek", "lefthook") for file in (BUILD / "peers").glob(f"**/{name}-linux-*/**/{name}")]
    peers += (BUILD / "peers").glob("**/@turbo/linux-*/bin")
    for name in list(os.environ):
        if not name.startswith(("BENCH_", "DOCKER_", "DBUS_", "VERIGATE_ENGINE", "XDG_RUNTIME_DIR", "XDG_DATA_HOME")):
            del os.environ[name]
    os.environ.update(HOME=str(WORK / "home"), PATH=":".join(map(str, [BUILD / "release" / platform.machine() / "bin", BUILD, *peers, "/usr/bin", "/bin"])), LANG="C.UTF-8", TURBO_TELEMETRY_DISABLED="1")
    sh("git config --global user.name Bench; git config --global user.email bench@example.org")
    rows: list[Callable[[], None]] = [small, fingerprint, large, clean, carry, hooks, notes, output, build, loopback, services, container, memory, scale, install]
    print("| Work | verigate | Against | Takes | Ratio | Target |\n|---|--:|---|--:|--:|---|")
    for measure in rows:
        if measure.__name__ in sys.argv[2:] or len(sys.argv) == 2:
            measure()


if __name__ == "__main__":
    main()
