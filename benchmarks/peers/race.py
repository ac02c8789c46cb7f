"""One job, timed here and in a peer."""

import json
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.timing import Row, seconds

RECORDED = Path(__file__).with_name("recorded.json")
"""By job, the peer's CPU seconds at the usual size and at ten times."""
SLOW = 5
"""A peer that takes more seconds than this is not run at ten times the size."""


@dataclass(frozen=True)
class Peer:
    """`call` is timed `runs` times, after a warm-up if several.

    `cost` turns its mean time `t` into that of our job.
    `check` is R that fails if the two disagree.
    """

    package: str
    call: str = ""
    setup: str = ""
    runs: int = 1
    cost: str = "t"
    check: str = ""

    def seconds(self) -> float | None:
        """None if it is not installed."""
        if not (self.call and shutil.which("Rscript")):
            return None
        script = f"""
            if (!suppressMessages(require({self.package}, quietly=TRUE))) quit(status=77)
            {self.setup}
            if ({self.runs} > 1) invisible(capture.output({{{self.call}}}))
            invisible(capture.output(t <- system.time(for (i in 1:{self.runs}) {{{self.call}}})))
            t <- sum(t[1:2]) / {self.runs}
            {self.check}
            cat("\\n", {self.cost})
        """
        run = subprocess.run(["Rscript", "-"], input=script, capture_output=True, text=True)
        if run.returncode not in (0, 77):
            raise RuntimeError(run.stderr)
        return None if run.returncode else float(run.stdout.split()[-1])


@dataclass(frozen=True)
class Race:
    """`goal` is the ratio that is aimed at. The time of `work` is divided by `per`."""

    job: str
    work: Callable[[], object]
    peer: Peer | None = None
    goal: int | None = None
    per: float = 1


def rows(usual: Sequence[Race], tenfold: Sequence[Race], *, record: bool) -> Iterator[Row]:
    recorded = json.loads(RECORDED.read_text(encoding="utf-8"))
    larger = {race.job: race for race in tenfold}
    for race in usual:
        large = larger.get(race.job)
        ours = [r and seconds(r.work) / r.per for r in (race, large)]
        theirs, name = [None, None], race.peer and race.peer.package
        if race.peer and (first := race.peer.seconds()):
            theirs = [first, large.peer.seconds() if large and first < SLOW else None]
            if record:
                recorded[race.job] = [took and float(f"{took:.3g}") for took in theirs]
        elif race.peer:
            theirs = recorded.get(race.job, theirs)
            name = f"{name}, {'recorded' if theirs[0] else 'not run'}"
        yield {
            "Job": race.job,
            "Peer": name,
            "Ours, ms": 1e3 * ours[0],
            "Its, ms": theirs[0] and 1e3 * theirs[0],
            "Ratio": theirs[0] and theirs[0] / ours[0],
            "Goal": race.goal and str(race.goal),
            "× 10: ours, ms": ours[1] and 1e3 * ours[1],
            "× 10: ratio": theirs[1] and theirs[1] / ours[1],
        }
    if record:
        lines = (f"  {json.dumps(job)}: {json.dumps(took)}" for job, took in recorded.items())
        RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
