"""False alarms and power of the pull-request gate: the real gate code, five members a set, and seeded noise.

A case has a quality of N(3.8, 0.8) for each member. The judge adds noise of sd 0.6, rounds, and clips to 1-5. A flaky
target gives one answer in 20 that is worthless, and crashes on one call in 100.
"""

import argparse
import copy
import random
import statistics
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from types import SimpleNamespace

from mizan_action.gate.changes import Changes
from mizan_action.gate.comparison import compare_sets
from mizan_action.gate.early_stop import EarlyStop, batch_sizes
from mizan_action.gate.errors import retries
from mizan_action.gate.set_scores import SetScores
from mizan_action.gate.verdict import decide_set
from mizan_action.records.judgement import Again
from mizan_action.records.members import MemberRules, ScoreScale
from mizan_action.records.run import Pairing, SetRules

MEMBERS, TAGS = range(5), 10
PULL_REQUESTS_A_BASE = 25
# Clipping hides part of a fall in quality: these are the falls that show as 0.3, 0.4, 0.5 and 1 on the scale.
FALLS = {0.3: 0.325, 0.4: 0.43, 0.5: 0.53, 1: 1.05}
RUINED = -10.0
WORTHLESS, CRASHES = 0.05, 0.01
UNUSED = dict.fromkeys(["verdict", "label", "order_consistent", "longer_won", "again", "cause", "latency"])
UNUSED |= dict.fromkeys(["must_pass", "quarantined", "stale_label", "keeps_failing"], False)
UNUSED |= {"criteria": (), "warnings": (), "group": "", "assertion": 0, "purpose": "answers", "status": "ok"}


@dataclass
class World:
    chance: random.Random
    flaky: bool = False
    broken_fails: bool = True

    def scores(self, qualities):
        """One answer, as each member scores it. None if the target crashed."""
        luck = self.chance.random() if self.flaky else 1
        if luck < CRASHES:
            return None
        shift = RUINED if luck < CRASHES + WORTHLESS else 0
        return [float(min(max(round(self.chance.gauss(quality + shift, 0.6)), 1), 5)) for quality in qualities]


@dataclass
class Base:
    """One set on the default branch, with its scores as the cache holds them. The cache holds no crash."""

    world: World
    qualities: list[list[float]]
    scores: list[list[float]] = field(default_factory=list)

    def __post_init__(self):
        for qualities in self.qualities:
            while (scores := self.world.scores(qualities)) is None:
                pass
            self.scores.append(scores)


def new_base(world, cases):
    return Base(world, [[world.chance.gauss(3.8, 0.8) for _ in MEMBERS] for _ in range(cases)])


class PullRequest:
    """One set's part of it. Every answer is reworded, and `shift` says what that does to the first member."""

    tagged = True

    def __init__(self, base, shift, **rules):
        self.base, self.world, self.set_scores = base, base.world, SetScores()
        self.qualities = [[each[0] + shift(position), *each[1:]] for position, each in enumerate(base.qualities)]
        allowed = 0.2 if self.world.flaky else 0
        cases = len(base.scores)
        rules |= {"pairing": Pairing(), "has_target": True, "max_error_rate": allowed}
        self.rules = SetRules(id="sim/set", cases=cases, **rules)
        traits = {"model": "judge", "scale": ScoreScale(min=1, max=5), "broken_fails": self.world.broken_fails}
        self.members = [MemberRules(metric=f"sim/m{index}", **traits) for index in MEMBERS]
        if not self.rules.stop_early:
            self.judge(range(cases))

    def judge(self, positions):
        for position in positions:
            scores = self.world.scores(self.qualities[position])
            for member in MEMBERS:
                self.add(position, member, self.base.scores[position][member], side="base", digest="old")
                if scores is None:
                    self.add(position, member, None, side="head", digest="", status="error", cause="target")
                else:
                    self.add(position, member, scores[member], side="head", digest="new")
        for found in retries(self.rules, self.set_scores) if self.world.flaky else ():
            for case in found.cases:
                fails = all(self.world.scores(self.qualities[case.position]) is None for _ in range(found.tries))
                for mark in case.of("head"):
                    mark.keeps_failing = fails

    def add(self, position, member, score, **fields):
        tags = (f"tag{position % TAGS}",) if self.tagged else ()
        line = UNUSED | {"position": position, "member": member, "score": score, "tags": tags} | fields
        self.set_scores.add(SimpleNamespace(**line), position)

    def recheck(self, position, members):
        scores = {member: Again() for member in members}
        while going := [member for member, recheck in members.items() if recheck.wants_more(scores[member])]:
            head, base = (self.world.scores(side[position]) for side in (self.qualities, self.base.qualities))
            for member in going if head and base else ():
                scores[member] = Again(
                    head=[*scores[member].head, head[member]], base=[*scores[member].base, base[member]]
                )
        for member, again in scores.items():
            case = self.set_scores.case(position)
            case.marks[:] = [mark for mark in case.marks if (mark.member, mark.role) != (member, "confirmation")]
            self.add(position, member, again.base[0], side="base", purpose="confirmation", digest="again", again=again)
        return sum(2 * len(again.head) for again in scores.values())


class Untagged(PullRequest):
    tagged = False


def read(position):
    return SimpleNamespace(case=str(position), error="It crashed.")


def run(parts):
    """The sets' results, and how many judgements were made again for each that the head needed."""
    comparisons, again = compare_sets((part.rules, part.members, part.set_scores) for part in parts), 0
    for part, comparison in zip(parts, comparisons, strict=True):
        again += sum(part.recheck(*each) for each in comparison.rechecks().items())
    results = [
        decide_set(part.rules, part.members, part.set_scores, Changes(comparison, read), read)[0]
        for part, comparison in zip(parts, comparisons, strict=True)
    ]
    return results, again / sum(len(MEMBERS) * part.rules.cases for part in parts)


def harmless(position):
    return 0


def false_alarms(sets, cases, flaky, trials):
    """The share of harmless pull requests that do not pass, that share for the unluckiest base, and the extra calls."""
    world, by_base, extra = World(random.Random(cases), flaky), [], []
    for _ in range(max(trials // PULL_REQUESTS_A_BASE, 1)):
        bases = [new_base(world, cases) for _ in range(sets)]
        runs = [run([PullRequest(base, harmless) for base in bases]) for _ in range(PULL_REQUESTS_A_BASE)]
        by_base.append(statistics.mean(any(each.verdict != "PASSED" for each in results) for results, _ in runs))
        extra += [again for _, again in runs]
    return statistics.mean(by_base), max(by_base), statistics.mean(extra)


def caught(sets, cases, trials, shift: Callable[[int], float], is_caught, kind=Untagged, first_quality=None):
    """With the default for judged members, `broken: warn`. Only the first member of the first set gets worse."""
    world, hits = World(random.Random(cases), broken_fails=False), 0
    for _ in range(trials):
        bases = [new_base(world, cases) for _ in range(sets)]
        if first_quality:
            bases[0] = Base(world, [[first_quality, *bases[0].qualities[0][1:]], *bases[0].qualities[1:]])
        results, _ = run([kind(base, harmless if index else shift) for index, base in enumerate(bases)])
        hits += is_caught(results[0].members[0].change)
    return hits / trials


def power(sets, cases, drop, trials):
    return caught(sets, cases, trials, lambda _: -FALLS[drop], lambda change: change.status == "regressed")


def one_case(trials):
    return caught(1, 1000, trials, lambda at: RUINED * (at == 0), lambda change: "0" in change.broken, first_quality=5)


def one_tag(trials):
    return caught(1, 200, trials, lambda at: -FALLS[1] * (at % TAGS == 0), lambda c: "tag0" in c.tags, PullRequest)


def until_decided(part):
    """Judges batch after batch as a run does. Gives the verdict, and the calls as a share of one for each judgement."""
    stop, done, again, next_confirmation = EarlyStop(part.rules, part.members, 1), 0, 0.0, 0
    for size in batch_sizes(part.rules.cases):
        part.judge(range(done, done + size))
        for position in range(done, done + size):
            stop.add([part.set_scores.case(position)])
        done += size
        if stop.finding == "clear":
            break
        if stop.finding == "regressed" and done >= next_confirmation:
            (result,), more = run([part])
            again, next_confirmation = again + more, 2 * done
            if result.verdict == "FAILED":
                break
    (result,), more = run([part])
    return result.verdict, done / part.rules.cases + again + more


def early_stop(shift, trials):
    """At 2,000 cases and a tolerance of 0.2: the share of pull requests that pass, and their share of the calls."""
    world, runs = World(random.Random(2000), broken_fails=False), []
    for trial in range(trials):
        if trial % PULL_REQUESTS_A_BASE == 0:
            base = new_base(world, 2000)
        order = world.chance.sample(range(2000), 2000)
        shuffled = copy.copy(base)
        shuffled.qualities, shuffled.scores = ([each[at] for at in order] for each in (base.qualities, base.scores))
        runs.append(until_decided(PullRequest(shuffled, EARLY_SHIFTS[shift], tolerance=0.2, stop_early=True)))
    return statistics.mean(verdict == "PASSED" for verdict, _ in runs), statistics.mean(calls for _, calls in runs)


EARLY_SHIFTS = {
    "Harmless": harmless,
    "A drop of 0.4": lambda _: -FALLS[0.4],
    "A drop of 0.5": lambda _: -FALLS[0.5],
    "One answer in seven ruined, a drop of 0.4": lambda position: RUINED * (random.Random(position).random() < 1 / 7),
}


def early_stops(pool, trials):
    """Prints its table, and gives the aims that it missed."""
    jobs = {name: pool.submit(early_stop, name, trials) for name in EARLY_SHIFTS}
    print("\n| With stopEarly | Passes | Share of the calls |")
    missed = []
    for name, job in jobs.items():
        passes, calls = job.result()
        print(f"| {name} | {passes:.1%} | {calls:.1%} |", flush=True)
        is_wrong = passes < 0.95 if name == "Harmless" else passes > 0.05
        missed += [f"stopEarly: {name}"] * (is_wrong or calls > {"Harmless": 0.2, "A drop of 0.5": 0.1}.get(name, 1))
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=500, help="for each figure, and a fifth of it for the slowest")
    parser.add_argument("--jobs", type=int, help="processes; one for each core by default")
    arguments, missed = parser.parse_args(), []
    trials = arguments.trials
    with ProcessPoolExecutor(arguments.jobs) as pool:
        worlds = [(sets, cases, flaky) for sets in (1, 10) for cases in (30, 100, 1000) for flaky in (False, True)]
        alarms = {w: pool.submit(false_alarms, *w, trials // (5 if w[0] * w[1] > 1000 else 1)) for w in worlds}
        drops = [(sets, cases, drop) for cases in (10, 30, 100, 300) for sets in (1, 10) for drop in (0.3, 0.5)]
        powers = {d: pool.submit(power, *d, trials // (5 if d[0] * d[1] > 1000 else 1)) for d in drops}
        case, tag = pool.submit(one_case, trials // 5), pool.submit(one_tag, trials)
        print("| Sets | Cases | Target | Harmless changes that do not pass | Unluckiest base | Extra judge calls |")
        for (sets, cases, flaky), rates in alarms.items():
            figures = " | ".join(f"{rate:.1%}" for rate in rates.result())
            print(f"| {sets} | {cases} | {'flaky' if flaky else 'steady'} | {figures} |", flush=True)
            missed += [f"false alarms with {sets} sets of {cases} cases"] * (rates.result()[0] > 0.05)
        print("\n| Sets | Cases | Drop | Caught |")
        for (sets, cases, drop), rate in powers.items():
            print(f"| {sets} | {cases} | {drop} | {rate.result():.1%} |", flush=True)
        print(f"\nOne case of 1,000 that goes from 5 to 1 is named: {case.result():.1%}")
        print(f"One tag of 20 cases in 200 that falls a point is caught: {tag.result():.1%}")
        missed += early_stops(pool, trials // 2)
    aims = {
        "a drop of 0.5 at 100 cases": (powers[1, 100, 0.5], 0.95),
        "a drop of 0.5 at 30 cases": (powers[1, 30, 0.5], 0.7),
        "one broken case": (case, 0.9),
        "one tag": (tag, 0.8),
    }
    missed += [name for name, (rate, aim) in aims.items() if rate.result() < aim]
    raise SystemExit(f"Missed the aim for {', '.join(missed)}." if missed else 0)


if __name__ == "__main__":
    main()
