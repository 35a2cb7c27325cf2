"""A model's hash, which emitted code carries so that a stale copy can be recognised."""

from hashlib import sha256

import msgspec

from treec.ir import Condition, Leaf, Model, bottom_up
from treec.modelfile.encode import guard_record


def fingerprint(model: Model) -> str:
    """Covers what decides the answers, and not the name, source lines or training statistics."""
    encode = msgspec.json.Encoder(order="deterministic").encode
    digest = sha256(encode((model.features, model.classes, model.ensemble)))
    for tree in model.trees:
        ids = {subtree: number for number, subtree in enumerate(bottom_up(tree.root))}
        nodes = [
            (node.value, node.scores)
            if isinstance(node, Leaf)
            else [
                *[
                    (b.guard if isinstance(b.guard, Condition) else guard_record(b.guard), ids[b.child])
                    for b in node.branches
                ],
                node.otherwise and ids[node.otherwise],
            ]
            for node in ids
        ]
        digest.update(encode((tree.weight, tree.output, nodes)))
    return digest.hexdigest()[:16]
