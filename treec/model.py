"""The model that users hold: the IR's, with the back ends as methods. Each imports its libraries when it is called."""

from dataclasses import fields
from typing import TYPE_CHECKING, Self

from treec import ir
from treec.files import PathLike, write_output

if TYPE_CHECKING:
    from treec.passes.rules import Rule


class Model(ir.Model):
    @classmethod
    def wrap(cls, model: ir.Model) -> Self:
        return cls(**{field.name: getattr(model, field.name) for field in fields(model)})

    def rules(self) -> "list[Rule]":
        """One rule for each leaf, in the order of the tree."""
        from treec.passes.rules import rules_of

        return rules_of(self)

    def save(self, path: PathLike) -> None:
        """Write the model as treec's JSON."""
        from treec.modelfile import encode_model

        write_output(path, encode_model(self))

    def _repr_svg_(self) -> str | None:
        from treec.view.pictures import notebook_picture

        return notebook_picture(self)

    def __repr__(self) -> str:
        size = f"{len(self.trees)} trees" if self.ensemble else f"{ir.count_paths(self.root)} leaves"
        gives = f"{len(self.classes)} classes" if self.classes else "a number"
        return f"<treec.Model {self.name!r}: {size}, {len(self.features)} features, {gives}>"
