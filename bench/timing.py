"""Times commands from launch to exit, for the benchmarks of a launch."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

QUICK = bool(os.environ.get("BENCH_QUICK"))
CORDON = [os.environ["CORDON"], "run"]
BWRAP = "bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev --tmpfs /tmp".split()
GIT = "git -c user.name=bench -c user.email=bench@example.invalid -c gc.auto=0".split()
SILENCE = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]

Commands = dict[str, list[str]]
Times = dict[str, list[float]]


def once(argv: list[str]) -> float:
    """Milliseconds from launch to exit."""
    program, env = shutil.which(argv[0]), dict(os.environ)
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(program, argv, env, file_actions=SILENCE), 0)
    elapsed = time.perf_counter() - started
    if status:
        subprocess.run(argv, check=False)
        sys.exit(f"failed: {' '.join(argv)[:500]}")
    return elapsed * 1000


def interleave(commands: Commands, rounds: int, every: dict[str, int] | None = None) -> Times:
    """Each round runs the commands in a new order, so that none always follows another.

    A slow command that `every` names runs in only one of that many rounds.
    """
    order = random.Random(1)
    times: Times = {name: [] for name in commands}
    for argv in commands.values():
        once(argv)  # The first run warms caches, and takes the probe that the gate asks for.
    for number in range(rounds):
        for name in order.sample(list(commands), len(commands)):
            if number % (every or {}).get(name, 1) == 0:
                times[name].append(once(commands[name]))
    return times


def target(what: str, value: float, most: float | None = None, least: float = 0) -> None:
    bound = f"at least {least}" if most is None else f"at most {most}"
    met = value >= least and (most is None or value <= most)
    verdict = "too few rounds to say" if QUICK else "met" if met else "MISSED"
    print(f"  {what:44} {value:7.2f}  target: {bound}, {verdict}")


@contextmanager
def scratch_home() -> Iterator[Path]:
    """A new HOME on a disk, with the empty repository ~/project as the working directory.

    /tmp comes first, because beneath /var/tmp a run must make and remove mount points on the disk,
    which a project in a real home never needs.
    """
    in_memory = subprocess.check_output(["stat", "-fc", "%T", "/tmp"]) == b"tmpfs\n"
    with tempfile.TemporaryDirectory(prefix="cordon-bench.", dir="/var/tmp" if in_memory else "/tmp") as home:
        os.environ["HOME"] = home
        subprocess.run(["git", "init", "-q", f"{home}/project"], check=True)
        os.chdir(f"{home}/project")
        yield Path(home)
