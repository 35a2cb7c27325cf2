"""Random hand-written trees on a domain so small that every row can be tried."""

import random
from itertools import product

import treec
from treec.ir import answer

DECLARATIONS = {"x": "number", "y": "number", "region": "{north, south, east}", "flag": "boolean"}
VALUES = {
    "x": [0.0, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, None],
    "y": [0.0, 1.0, 2.0, None],
    "region": ["north", "south", "east", "moon", None],
    "flag": [False, True, None],
}
ROWS = [dict(zip(VALUES, values, strict=True)) for values in product(*VALUES.values())]
"""A row from every cell that the tests can tell apart."""


def small_test(rng, depth=2):
    if depth and rng.random() < 0.45:
        first, second = small_test(rng, depth - 1), small_test(rng, depth - 1)
        return rng.choice([f"({first} and {second})", f"({first} or {second})", f"not ({first})"])
    operator = rng.choice(["<", "<=", ">", ">=", "==", "!="])
    return rng.choice(
        [
            *[f"x {operator} {rng.randint(1, 3)}"] * 4,
            *[f"y {operator} 1", "flag", "1 < x <= 3"] * 2,
            f"region {rng.choice(['in', 'not in'])} {rng.choice(['{north}', '{north, east}', '{south, east}'])}",
            f"region == {rng.choice(VALUES['region'][:3])}",
            f"{rng.choice(list(VALUES))} is {rng.choice(['', 'not '])}missing",
        ]
    )


def small_text(seed, guard_depth=2):
    rng = random.Random(seed)

    def block(depth):
        if not depth or rng.random() < 0.2:
            return [f"return {rng.choice([1, 2, 3, 1, 2, 3, 'nothing'])}"]
        heads = [f"{'el' * bool(at)}if {small_test(rng, guard_depth)}:" for at in range(rng.randint(1, 3))]
        heads += ["else:"] * (rng.random() < 0.8)
        return [line for head in heads for line in (head, *(f"    {inner}" for inner in block(depth - 1)))]

    inputs = [f"input {name}: {kind}{rng.choice(['', ' optional'])}" for name, kind in DECLARATIONS.items()]
    return "\n".join([*inputs, *block(rng.randint(1, 2)), ""])


def small_tree(seed, guard_depth=2):
    return treec.parse(small_text(seed, guard_depth))


def is_valid(model, row):
    return not any(row[feature.name] in feature.unknown_values for feature in model.features)


def read(model, example):
    return {feature.name: feature.read(example.get(feature.name)) for feature in model.inputs}


def prediction(model, example):
    return answer(model, read(model, example)).prediction


def pigeonholes(holes):
    """The `else` is unreachable, as one more pigeon than holes cannot have one each. No short proof shows it."""
    listed = ", ".join(f"h{hole}" for hole in range(holes))
    inputs = "".join(f"input p{at}: {{{listed}}}\n" for at in range(holes + 1))
    shares = product(range(holes), range(holes + 1), range(holes + 1))
    arms = "".join(f'elif p{a} == h{hole} and p{b} == h{hole}: return "shared"\n' for hole, a, b in shares if a < b)
    return f'{inputs}{arms[2:]}else: return "apart"\n'


def long_list(seed):
    """Enough narrow rules for them to be indexed."""
    rng = random.Random(seed)
    inputs = "".join(f"input {name}: {kind}{rng.choice(['', ' optional'])}\n" for name, kind in DECLARATIONS.items())
    points = [
        ["x == 1", "1 < x < 2", "x >= 3", "x is missing"],
        ["y < 1", "y == 1"],
        ["region == north", "region != east"],
    ]
    tests = [" and ".join([*map(rng.choice, rng.sample(points, 2)), small_test(rng, 1)]) for _ in range(20)]
    arms = "".join(f"elif {test}:\n    return {rng.randint(1, 3)}\n" for test in tests)
    return inputs + arms[2:]
