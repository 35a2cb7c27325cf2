"""PMML as elements that know their line, read with entities and network access off."""

import re
from collections.abc import Container
from math import isnan
from xml.etree.ElementTree import ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import DefusedXMLParser
from msgspec import Struct

from treec.ir import ModelError, UnsupportedError
from treec.ir.limits import MAX_NODES

DESCRIPTIVE = frozenset(
    {
        "Extension",
        "Header",
        "MiningBuildTask",
        "ModelExplanation",
        "ModelStats",
        "ModelVerification",
        "Partition",
        "Taxonomy",
    }
)
"""Elements that bear on no prediction."""
EARLY_ATTRIBUTES = ("mathContext", "missingPredictionTreatment", "missingThreshold", "invalidValueReplacement")
"""Producers wrote these with `x-` in front before PMML 4.4."""
MAX_NESTING = 60
"""How deeply elements may nest, not counting a tree's nodes."""


class Element(Struct, eq=False, gc=False):
    tag: str
    attributes: dict[str, str]
    line: int
    children: "list[Element]"
    text: str = ""

    def invalid(self, problem: str) -> ModelError:
        return ModelError(f"line {self.line}: <{self.tag}> {problem}")

    def unsupported(self, detail: str = "") -> UnsupportedError:
        return UnsupportedError(f"line {self.line}: <{self.tag}> {detail}{detail and ' '}is not supported")

    def __getitem__(self, name: str) -> str:
        if name not in self.attributes:
            raise self.invalid(f"needs the attribute {name}")
        return self.attributes[name]

    def get(self, name: str) -> str | None:
        return self.attributes.get(name)

    def choice(self, name: str, supported: Container[str], default: str | None = None) -> str:
        value = self[name] if default is None else self.attributes.get(name, default)
        if value not in supported:
            raise self.unsupported(f'with {name}="{value}"')
        return value

    def number(self, name: str, default: float | None = None) -> float:
        return default if default is not None and name not in self.attributes else self.parse_number(self[name])

    def parse_number(self, text: str) -> float:
        try:
            if not isnan(number := float(text)):
                return number
        except ValueError:
            pass
        raise self.invalid(f"has {text!r} where a number belongs")

    def allow(self, tags: Container[str]) -> None:
        """Refuse any other child, so that nothing is ignored in silence."""
        for child in self.children:
            if child.tag not in tags:
                raise child.unsupported(f"inside <{self.tag}>")

    def all(self, tag: str) -> "list[Element]":
        return [child for child in self.children if child.tag == tag]

    def listed(self, tag: str) -> "list[Element]":
        """The children, which must all have this tag."""
        self.allow((tag,))
        return self.children

    def inside(self, holder: str, tag: str) -> "list[Element]":
        return [element for child in self.all(holder) for element in child.listed(tag)]

    def one(self, tags: Container[str], what: str) -> "Element":
        found = [child for child in self.children if child.tag in tags]
        if len(found) != 1:
            raise self.invalid(f"needs one {what}, not {len(found)}")
        return found[0]

    def words(self) -> list[str]:
        """An array's values: apart by spaces, or in double quotes."""
        found = re.findall(r'"((?:\\"|[^"])*+)"|([^ \t\r\n]+)', self.text)
        words = [bare or quoted.replace('\\"', '"') for quoted, bare in found]
        if self.number("n", len(words)) != len(words):
            raise self.invalid(f"has {len(words)} values, but n is {self['n']}")
        return words


def parse_document(content: bytes) -> Element:
    builder = _Builder()
    try:
        builder.parser.feed(content.lstrip())
        builder.parser.close()
    except DefusedXmlException:
        raise UnsupportedError("the XML declares entities or refers to other files, which is not supported") from None
    except ParseError as error:
        raise ModelError(f"line {error.position[0]}: not valid XML: {str(error).partition(': line')[0]}") from None
    except (ModelError, UnsupportedError):
        raise
    except (LookupError, ValueError) as error:
        raise ModelError(f"the XML's encoding cannot be read ({error}); save the file as UTF-8") from None
    return builder.open[0].children[0]


class _Builder:
    def __init__(self) -> None:
        self.parser = DefusedXMLParser(target=self)
        self.open = [Element("", {}, 0, [])]
        self.texts: list[str] = []
        self.nesting = self.count = self.skipped_depth = 0

    def start(self, qualified_tag: str, attributes: dict[str, str]) -> None:
        tag = qualified_tag.rpartition("}")[2]
        if self.skipped_depth or (tag in DESCRIPTIVE and self.open[-1].tag not in ("", "row")):
            self.skipped_depth += 1
            return
        element = Element(tag, attributes, self.parser.parser.CurrentLineNumber, [])
        for name in [name for name in attributes if name.startswith("x-")]:
            if name[2:] not in EARLY_ATTRIBUTES:
                raise element.unsupported(f"with the attribute {name}")
            attributes[name[2:]] = attributes.pop(name)
        self.nesting += tag != "Node"
        self.count += 1
        if self.nesting > MAX_NESTING:
            raise element.unsupported(f"nested more than {MAX_NESTING} deep")
        if self.count > 2 * MAX_NODES:
            raise UnsupportedError(f"the file has more than {2 * MAX_NODES:,} elements, which is the limit")
        self.open[-1].children.append(element)
        self.open.append(element)
        self.texts.clear()

    def data(self, text: str) -> None:
        if not self.skipped_depth:
            self.texts.append(text)

    def end(self, _: str) -> None:
        if self.skipped_depth:
            self.skipped_depth -= 1
            return
        element = self.open.pop()
        self.nesting -= element.tag != "Node"
        if not element.children:
            element.text = "".join(self.texts)
        self.texts.clear()
