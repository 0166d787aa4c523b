"""Matching the head's sets and cases with the base's."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from mizan_action.cases.case import Case
from mizan_action.cases.values import as_json
from mizan_action.manifests.evalset import EvalSet
from mizan_action.manifests.loader import Loaded
from mizan_action.records.run import Pairing
from mizan_action.sources.repository import Manifests

K = TypeVar("K")
V = TypeVar("V")


def former_sets(base: Manifests, head: Manifests) -> dict[str, Loaded[EvalSet]]:
    """For the id of each set of the head, the same set at the base.

    One whose id changed is known by its file. If that moved too, the next thing that only one set shares decides.
    """
    found = {name: base.sets[name] for name in head.sets.keys() & base.sets.keys()}
    for trait in (_file, _file_name, _case_sources, _target, _metrics):
        ours = {name: each for name, each in head.sets.items() if name not in found}
        taken = {each.value.id for each in found.values()}
        theirs = [each for name, each in base.sets.items() if name not in taken]
        found |= _unique_matches(ours, theirs, trait)
    return found


def _file(evalset: Loaded[EvalSet]) -> Hashable:
    return evalset.file


def _file_name(evalset: Loaded[EvalSet]) -> Hashable:
    return evalset.path.name


def _case_sources(evalset: Loaded[EvalSet]) -> Hashable:
    return repr(cases) if (cases := evalset.value.spec.cases) else None


def _target(evalset: Loaded[EvalSet]) -> Hashable:
    return evalset.value.spec.target and evalset.value.spec.target.model_dump_json()


def _metrics(evalset: Loaded[EvalSet]) -> Hashable:
    spec = evalset.value.spec
    return frozenset(member.metric for member in spec.members) if spec.cases else None


def pair_cases(head: Iterable[Case], base: Iterable[Case]) -> tuple[dict[int, Case], list[Case], Pairing]:
    """The base's case for each head position, the base's cases that are gone, and the counts."""
    named: dict[str, Case] = {}
    unnamed: list[Case] = []
    for case in base:
        if case.named:
            named[case.id] = case
        else:
            unnamed.append(case)
    pairs: dict[int, Case] = {}
    waiting: dict[int, Case] = {}
    for position, case in enumerate(head):
        if case.named and case.id in named:
            pairs[position] = named.pop(case.id)
        else:
            waiting[position] = case
    pairs |= _by_content(waiting, [*unnamed, *named.values()])
    taken = {id(case) for case in pairs.values()}
    removed = [case for case in (*named.values(), *unnamed) if id(case) not in taken]
    alone = [case for position, case in waiting.items() if position not in pairs]
    # With no id, a case that matches nothing is surely new only if nothing is gone.
    unpaired = sum(not case.named for case in alone) if removed else 0
    return (
        pairs,
        removed,
        Pairing(paired=len(pairs), added=len(alone) - unpaired, removed=len(removed), unpaired=unpaired),
    )


def _by_content(head: dict[int, Case], base: list[Case]) -> dict[int, Case]:
    """First the cases that are equal; then those that one column alone sets apart, if only one could be meant."""
    pairs: dict[int, Case] = {}
    if not head or not base:
        return pairs
    equal: defaultdict[Hashable, deque[Case]] = defaultdict(deque)
    for case in base:
        equal[_content(case)].append(case)
    for position, case in head.items():
        if twins := equal.get(_content(case)):
            pairs[position] = twins.popleft()
    left = [case for twins in equal.values() for case in twins]
    columns = dict.fromkeys(column for case in (*head.values(), *left) for column in case.values)
    for column in reversed(columns):
        rest = {position: case for position, case in head.items() if position not in pairs}
        found = _unique_matches(rest, left, lambda case, column=column: _content(case, column))  # type: ignore[misc]
        pairs |= found
        taken = {id(case) for case in found.values()}
        left = [case for case in left if id(case) not in taken]
    return pairs


def _unique_matches(head: dict[K, V], base: list[V], key: Callable[[V], Hashable]) -> dict[K, V]:
    groups: defaultdict[Hashable, tuple[list[K], list[V]]] = defaultdict(lambda: ([], []))
    for position, case in head.items():
        groups[key(case)][0].append(position)
    for case in base:
        groups[key(case)][1].append(case)
    return {
        ours[0]: theirs[0] for content, (ours, theirs) in groups.items() if content and len(ours) == len(theirs) == 1
    }


def _content(case: Case, without: str = "") -> frozenset[tuple[str, str]]:
    return frozenset((name, as_json(value)) for name, value in case.values.items() if name != without and value != "")


def were_replaced(pairing: Pairing) -> bool:
    """Most of the base's cases are gone, and new ones stand in their place."""
    return pairing.removed > pairing.paired and bool(pairing.added or pairing.unpaired)
