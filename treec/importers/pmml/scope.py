"""The fields that a model or a segment can name. Each is worked out when first used."""

from treec.importers.pmml.document import Element
from treec.importers.pmml.expressions import derive
from treec.importers.pmml.fields import Field, treat

MAX_CHAIN = 30
"""How many derived fields may build on one another."""


class Scope:
    def __init__(self, known: dict[str, Field], derived: list[Element], outer: "Scope | None" = None) -> None:
        self.known, self.outer = known, outer
        self.derived = {field["name"]: field for field in derived}
        self.uses: dict[str, Element] = {}
        self.in_progress: list[str] = outer.in_progress if outer else []

    def segment(self, model: Element) -> "Scope":
        scope = Scope({}, model.inside("LocalTransformations", "DerivedField"), self)
        scope.uses = {use["name"]: use for use in model.inside("MiningSchema", "MiningField")}
        return scope

    def lookup(self, user: Element, name: str) -> Field:
        if name not in self.known:
            self.known[name] = self._work_out(user, name)
        return self.known[name]

    def _work_out(self, user: Element, name: str) -> Field:
        if name in self.derived:
            if len(self.in_progress) >= MAX_CHAIN:
                raise user.unsupported(f"in a cycle, or a chain of more than {MAX_CHAIN} derived fields,")
            self.in_progress.append(name)
            field = derive(self.derived[name], self.lookup)
            self.in_progress.pop()
            return field
        if self.outer is None:
            raise user.invalid(f"names {name!r}, which is neither an active input nor a derived field")
        field = self.outer.lookup(user, name)
        return treat(field, self.uses[name]) if name in self.uses else field
