"""False alarms and power of the nightly drift tests, by seeded simulation: python bench/drift_simulation.py

Every night goes through the product's own `next_night`.
"""

import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from mizan_action.gate.statistics import share_interval
from mizan_action.history.drift import DriftLimits, next_night
from mizan_action.history.past_runs import Watch

SEED = 20261225
SETTLED = 35
"""Nights before a change begins."""


@dataclass(frozen=True)
class World:
    """A case's quality is N(3.8, 0.8). Each night adds noise of its own to each case, and a shift to them all."""

    cases: int = 100
    night_shift: float = 0.05
    pass_mark: float | None = None
    """If given, scores are pass or fail. Otherwise they are rounded to 1-5."""
    members: int = 1
    missing: float = 0
    tails: int | None = None
    """If given, the shift has Student's t distribution with these degrees of freedom."""
    memory: float = 0
    """How much of one night's shift carries into the next."""

    def nights(self, random: np.random.Generator, drop: Callable[[int], float]) -> Iterator[np.ndarray]:
        quality, shift = random.normal(3.8, 0.8, self.cases), 0.0
        for night in range(10_000):
            draw = random.standard_t(self.tails) if self.tails else random.normal()
            shift = self.memory * shift + self.night_shift * draw
            seen = quality + shift + random.normal(0, 0.6, self.cases)
            scores = np.clip(seen.round(), 1, 5) if self.pass_mark is None else (seen >= self.pass_mark) * 1.0
            # Whole steps down, in as many cases as make the mean fall by the drop.
            can_fall = scores > (1 if self.pass_mark is None else 0)
            scores -= can_fall & (random.random(self.cases) * can_fall.mean() < drop(night))
            scores[random.random(self.cases) < self.missing] = np.nan
            yield scores


def drifted(world: World, random: np.random.Generator, drop: Callable[[int], float] = lambda _: 0) -> Iterator[bool]:
    """For each night of one member, whether it shows a drift."""
    watch, nights = Watch(), {}
    for number, scores in enumerate(world.nights(random, drop)):
        nights[str(number)] = scores
        step = next_night(watch, str(number), nights, DriftLimits(world.members))
        watch = step.watch
        yield step.status == "drifted"


def false_alarms(world: World, random: np.random.Generator, histories: int, length: int) -> str:
    """A night counts if any member shows a drift."""
    alarms = np.array(
        [[list(islice(drifted(world, random), length)) for _ in range(world.members)] for _ in range(histories)]
    ).any(1)
    opened = int((alarms[:, 1:] & ~alarms[:, :-1]).sum())
    highest = share_interval(opened, alarms.size)[1]
    return f"{alarms.size:,} | {opened / alarms.size:.2%} (at most {highest:.2%}) | {alarms.mean():.2%}"


def delay(world: World, random: np.random.Generator, drop: Callable[[int], float], most: int) -> int | None:
    """On which night of the change it is first caught."""
    nights = islice(drifted(world, random, lambda night: drop(night - SETTLED + 1) * (night >= SETTLED)), SETTLED, None)
    return next((number for number, alarm in enumerate(islice(nights, most), 1) if alarm), None)


def sudden(world: World, random: np.random.Generator, size: float, trials: int = 50) -> str:
    delays = [delay(world, random, lambda _: size, 7) for _ in range(trials)]
    return f"{delays.count(1) / trials:.0%} / {1 - delays.count(None) / trials:.0%}"


def slide(world: World, random: np.random.Generator, rate: float, trials: int = 15) -> str:
    night = statistics.median(delay(world, random, lambda night: rate * night, 365) or 366 for _ in range(trials))
    return f"night {night:g}, {rate * night:.2f} down"


def staying_open(world: World, random: np.random.Generator, size: float, trials: int = 30) -> str:
    """A drop lasts 30 nights and is then mended."""
    closed_early, waits = 0, []
    for _ in range(trials):
        nights = drifted(world, random, lambda night: size * (SETTLED <= night < SETTLED + 30))
        during = list(islice(nights, SETTLED, SETTLED + 30))
        closed_early += True in during and not all(during[during.index(True) :])
        waits.append(next(number for number, alarm in enumerate(nights, 1) if not alarm))
    return f"{closed_early} of {trials} | {statistics.median(waits):g} / {max(waits)}"


def table(title: str, headers: list[str], rows: Iterator[list[str]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


QUIET = {
    "100 cases, 1-5, no shift": (World(night_shift=0), 80, 100),
    "100 cases, 1-5": (World(), 80, 100),
    "The same, whole years": (World(), 60, 365),
    "The same, the first two weeks": (World(), 600, 14),
    "The same, five members": (World(members=5), 60, 100),
    "The same, 5% unscored": (World(missing=0.05), 80, 100),
    "1,000 cases, shift 0.15": (World(1000, 0.15), 80, 100),
    "20 cases, pass or fail, 80% pass": (World(20, pass_mark=2.96), 80, 100),
    "300 cases, pass or fail, 97% pass": (World(300, pass_mark=1.92), 80, 100),
    "Outside the model: heavy-tailed shifts (t, 3 degrees)": (World(tails=3), 60, 100),
    "Outside the model: half of a shift lasts into the next night": (World(memory=0.5), 60, 100),
}
DROPS, RATES = (0.2, 0.3, 0.5, 0.8), (0.005, 0.02)


def main() -> None:
    random = np.random.default_rng(SEED)
    table(
        "With no real change",
        ["World", "Nights", "An alarm opens (95% bound)", "An alarm is open"],
        ([name, false_alarms(world, random, *size)] for name, (world, *size) in QUIET.items()),
    )
    five = World(members=5)
    worlds = {f"{cases:,}": replace(five, cases=cases) for cases in (30, 100, 1000)}
    table(
        "One of five members changes: caught on the first night / within a week; a slide's median catch",
        ["Cases", *(f"Drop of {size}" for size in DROPS), *(f"Slide of {rate} a night" for rate in RATES)],
        (
            [name, *(sudden(world, random, size) for size in DROPS), *(slide(world, random, rate) for rate in RATES)]
            for name, world in worlds.items()
        ),
    )
    table(
        "A drop of 30 nights, in 100 cases",
        ["Drop", "Closed while it lasted", "Nights to close once mended: median / most"],
        ([str(size), staying_open(five, random, size)] for size in (0.2, 0.3, 0.5)),
    )


if __name__ == "__main__":
    main()
