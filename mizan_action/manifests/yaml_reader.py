"""Reading YAML into plain values that remember their lines.

Built on the parser's events rather than on PyYAML's constructor, because manifests need YAML 1.2 scalars
(`yes` and `no` are text), duplicate keys reported, and limits applied before aliases are expanded.
"""

import io
import math
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TextIO

import yaml

from mizan_action.manifests.yaml_faults import syntax_faults, too_deep
from mizan_action.manifests.yaml_values import NotANumber, YamlList, YamlMap
from mizan_action.support import limits
from mizan_action.support.findings import Finding, Place, Unreadable

FLOAT_PATTERN = r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?"
_PLAIN_SCALARS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "null": (r"~|null|Null|NULL|", lambda _: None),
    "bool": (r"true|True|TRUE|false|False|FALSE", lambda text: text[0] in "tT"),
    "int": (r"[-+]?[0-9]{1,4300}", int),  # The most digits that Python converts.
    "float": (FLOAT_PATTERN, lambda text: number if math.isfinite(number := float(text)) else text),
    "nan": (r"\.nan|\.NaN|\.NAN", NotANumber),
}
_PLAIN_SCALAR = re.compile("|".join(f"(?P<{name}>{row[0]})" for name, row in _PLAIN_SCALARS.items()))
_CORE_TAG = "tag:yaml.org,2002:"
_TYPED_TAGS = {_CORE_TAG + name for name in _PLAIN_SCALARS if name != "nan"}
_TAGS = {None, "!", *_TYPED_TAGS, *(_CORE_TAG + name for name in ("str", "map", "seq", "timestamp"))}
# A long text weighs as several nodes, or aliases of one text could expand without bound.
_CHARACTERS_PER_NODE = 256


def read_yaml(text: str, file: str) -> tuple[Any, list[Finding]]:
    """The first document of `text`, and the faults that did not stop the reading."""
    findings: list[Finding] = []
    with syntax_faults(io.StringIO(text), file):
        builder = _Builder(text, file, limits.MANIFEST_NODES, findings.append)
        documents = builder.documents()
        data = next((builder.value(event, 1) for event in documents), None)
        if second := next(documents, None):
            fix = "Give each manifest a file of its own."
            findings.append(builder.place(second).warning("extra-document", "Only the first document is read.", fix))
    return data, findings


def read_yaml_items(
    stream: TextIO, file: str, max_nodes: int, report: Callable[[Finding], None]
) -> Iterator[tuple[int, Any]]:
    """Stream each item of each document's list, with its line."""
    with syntax_faults(stream, file):
        builder = _Builder(stream, file, max_nodes, report)
        for start in builder.documents():
            if not isinstance(start, yaml.SequenceStartEvent):
                fix = "Start each case with '- ' at the left margin, with no key above the list."
                raise Unreadable(builder.place(start).error("case-format", "The file is not a list of cases.", fix))
            while not isinstance(event := builder.next_event(), yaml.SequenceEndEvent):
                yield event.start_mark.line + 1, builder.value(event, 1)


class _Anchor(NamedTuple):
    value: Any
    event: Any
    nodes: int
    height: int


class _Builder:
    def __init__(self, source: str | TextIO, file: str, max_nodes: int, report: Callable[[Finding], None]) -> None:
        self.next_event: Callable[[], Any] = yaml.CSafeLoader(source).get_event
        self.file = file
        self.max_nodes = max_nodes
        self.report = report
        self.nodes = 0
        self.deepest = 0
        self.anchors: dict[str, _Anchor] = {}

    def documents(self) -> Iterator[Any]:
        """The first event of each document that is not empty. The caller reads the rest of it."""
        while not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and getattr(event, "value", None) != "":
                yield event

    def place(self, event: Any) -> Place:
        return Place(self.file, event.start_mark.line + 1)

    def count(self, event: Any, nodes: int, depth: int) -> None:
        self.nodes += nodes
        self.deepest = max(self.deepest, depth)
        if depth > limits.MANIFEST_DEPTH:
            raise Unreadable(too_deep(self.place(event)))
        if self.nodes > self.max_nodes or nodes > limits.MANIFEST_NODES:
            message = f"More than {limits.MANIFEST_NODES:,} nodes once aliases are expanded."
            raise Unreadable(self.place(event).error("limit", message, "Use fewer aliases, or split the file."))

    def value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event, depth)
        if event.tag not in _TAGS:
            fix = "Remove the tag, or quote text that starts with '!'."
            self.report(self.place(event).error("yaml-syntax", f"The tag {event.tag} means nothing here.", fix))
        nodes_before, deepest_before, self.deepest = self.nodes, self.deepest, 0
        if isinstance(event, yaml.ScalarEvent):
            self.count(event, 1 + len(event.value) // _CHARACTERS_PER_NODE, depth)
            value = _scalar(event)
        else:
            self.count(event, 1, depth)
            value = self.mapping(depth) if isinstance(event, yaml.MappingStartEvent) else self.sequence(depth)
        if event.anchor:
            self.anchors[event.anchor] = _Anchor(value, event, self.nodes - nodes_before, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return value

    def alias(self, event: Any, depth: int) -> Any:
        if (anchor := self.anchors.get(event.anchor)) is None:
            message = f"The alias *{event.anchor} has no finished anchor before it."
            raise Unreadable(self.place(event).error("yaml-syntax", message, "Quote text that starts with '*'."))
        self.count(event, anchor.nodes, depth + anchor.height)
        return anchor.value

    def sequence(self, depth: int) -> YamlList:
        items = YamlList()
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            items.lines[len(items)] = event.start_mark.line + 1
            items.append(self.child(items, len(items), event, depth))
        return items

    def mapping(self, depth: int) -> YamlMap:
        pairs, merges = YamlMap(), False
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                fix = "Quote text that starts with '{', such as \"{{response}}\"."
                raise Unreadable(self.place(event).error("yaml-syntax", "A key must be plain text.", fix))
            key = event.value
            merges |= key == "<<" and not event.style
            self.nodes += len(key) // _CHARACTERS_PER_NODE
            if key in pairs:
                message = f"'{key}' is set twice; it was first set on line {pairs.lines[key]}."
                self.report(self.place(event).error("duplicate-key", message, "Keep one of them."))
                pairs.typed.pop(key, None)
                pairs.blocks.pop(key, None)
            pairs.lines[key] = self.place(event).line
            pairs[key] = self.child(pairs, key, self.next_event(), depth)
        return _merged(pairs) if merges else pairs

    def child(self, parent: YamlMap | YamlList, key: str | int, event: Any, depth: int) -> Any:
        value = self.value(event, depth + 1)
        if isinstance(value, int | float):
            parent.typed[key] = (self.anchors[event.anchor].event if event.anchor else event).value
        elif isinstance(value, str) and getattr(event, "style", "") == "|":
            parent.blocks[key] = event.start_mark.line + 2
        return value


def _scalar(event: Any) -> Any:
    match = _PLAIN_SCALAR.fullmatch(event.value) if event.implicit[0] or event.tag in _TYPED_TAGS else None
    return _PLAIN_SCALARS[match.lastgroup][1](event.value) if match and match.lastgroup else event.value


def _merged(pairs: YamlMap) -> YamlMap:
    sources = pairs["<<"] if isinstance(pairs["<<"], list) else [pairs["<<"]]
    if not all(isinstance(source, YamlMap) for source in sources):
        return pairs
    del pairs["<<"], pairs.lines["<<"]
    for source in sources:
        for key in [key for key in source if key not in pairs]:
            pairs[key], pairs.lines[key] = source[key], source.lines[key]
            if key in source.typed:
                pairs.typed[key] = source.typed[key]
    return pairs
