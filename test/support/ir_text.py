"""Compares modules apart from the numbering of names and the order of their symbols."""

import hashlib
import re

TYPE = re.compile(r'%(?:"[^"]*"|(?:class|struct|union|structtype)[\w.]*)')
NUMBERING = re.compile(r'(@(?:"[^"]*?|[\w.$]*?))(?:\.\d+)+\b')


def without_numbering(module: str) -> list[str]:
    """The module's symbols, sorted, with types, attributes and metadata spelled out."""
    module = re.sub(r"\s*;.*$", "", module, flags=re.M) if '";' not in module else module
    types = dict(re.findall(r"^(%.*?) = type (.*)$", module, flags=re.M))
    groups = dict(re.findall(r"^attributes (#\d+) = (.*)$", module, flags=re.M))
    nodes = dict(re.findall(r"^(!\d+) = (.*)$", module, flags=re.M))
    digests: dict[str, str] = {}

    def spell_types(text: str) -> str:
        return TYPE.sub(lambda name: spell_types(types.get(name[0], "value")), text)

    def digest(node: str) -> str:
        if node not in digests:
            digests[node] = "!cycle"
            digests[node] = "!" + hashlib.sha256(spell(nodes[node]).encode()).hexdigest()[:8]
        return digests[node]

    def spell(text: str) -> str:
        text = re.sub(r" !srcloc !\d+", "", text)
        text = re.sub(r'(!"(?:class|struct)[. ][^"]*?)(?:\.\d+)+\b', r"\1", text)
        text = re.sub(r"(?<= )#\d+", lambda group: groups.get(group[0], group[0]), text)
        text = re.sub(r"!\d+\b", lambda n: digest(n[0]) if n[0] in nodes else n[0], text)
        return NUMBERING.sub(r"\1", spell_types(text))

    symbols = re.findall(r"^(?:define .*?^}|(?:@|declare )[^\n]*)", module, flags=re.M | re.S)
    lists = [
        f"{name} = {sorted(set(spell(operands).split(', ')))}"
        for name, operands in re.findall(r"^(![a-z][^ ]*) = !{(.*)}$", module, flags=re.M)
    ]
    return sorted(map(spell, symbols)) + sorted(lists)
