"""What a benchmark measures, and how it is written out."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from matplotlib.figure import Figure


@dataclass(frozen=True)
class Timing:
    program: str
    seconds: float
    error: float  # relative L2, against a direct sum
    gigabytes: float | None = None  # peak resident memory


@dataclass(frozen=True)
class Race:
    case: str
    ours: Timing
    peer: Timing

    @property
    def speedup(self) -> float:
        return self.peer.seconds / self.ours.seconds


@dataclass(frozen=True)
class Measure:
    """A figure that has no peer."""

    case: str
    value: float
    unit: str


@dataclass
class Results:
    """Each addition is printed and saved at once, so that a stopped run loses nothing."""

    folder: Path
    machine: dict[str, object]
    races: list[Race] = field(default_factory=list)
    measures: list[Measure] = field(default_factory=list)

    def add(self, result: Race | Measure) -> None:
        if isinstance(result, Race):
            self.races.append(result)
            print(race_row(result), flush=True)
        else:
            self.measures.append(result)
            print(measure_row(result), flush=True)
        whole = {
            "machine": self.machine,
            "races": [asdict(race) | {"speedup": race.speedup} for race in self.races],
            "measures": [asdict(measure) for measure in self.measures],
        }
        (self.folder / "results.json").write_text(json.dumps(whole, indent=1) + "\n")
        (self.folder / "results.md").write_text(self.table())

    def table(self) -> str:
        lines = ["| Case | skyweft | Error | Peer | Its cost | Its error | Speed-up |"]
        lines += ["|---" * 7 + "|", *map(race_row, self.races), ""]
        lines += ["| Case | Figure |", "|---|---|", *map(measure_row, self.measures), ""]
        return "\n".join(lines)

    def plot(self) -> None:
        figure = Figure(figsize=(10, 1.2 + 0.28 * len(self.races)), layout="constrained")
        speed, error = figure.add_subplot(1, 3, (1, 2)), figure.add_subplot(1, 3, 3)
        rows = range(len(self.races))
        bars = speed.barh(rows, [race.speedup - 1 for race in self.races], left=1)
        speed.bar_label(bars, [f"{race.speedup:.3g}" for race in self.races], padding=3)
        speed.set(xscale="log", xlabel="Times the peer's speed", xmargin=0.1)
        speed.set_yticks(rows, [f"{race.case} ({race.peer.program})" for race in self.races])
        error.plot([race.ours.error for race in self.races], rows, "o", label="skyweft")
        error.plot([race.peer.error for race in self.races], rows, "x", label="peer")
        error.set(xscale="log", xlabel="Error against a direct sum", yticks=[])
        error.legend()
        for axes in speed, error:
            axes.set_ylim(len(rows) - 0.4, -0.6)
        figure.savefig(self.folder / "results.png", dpi=110)


def race_row(race: Race) -> str:
    def cells(timing: Timing) -> str:
        memory = f", {timing.gigabytes:.2f} GB" if timing.gigabytes else ""
        return f"{timing.seconds:.3g} s{memory} | {timing.error:.1e}"

    peer = f"{race.peer.program} | {cells(race.peer)}"
    return f"| {race.case} | {cells(race.ours)} | {peer} | {race.speedup:.3g} |"


def measure_row(measure: Measure) -> str:
    return f"| {measure.case} | {measure.value:.3g} {measure.unit} |"
