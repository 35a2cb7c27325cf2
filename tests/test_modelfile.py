import contextlib
import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import treec
from tests.random_models import random_model, random_rows
from tests.support import EXAMPLES, ROOT
from treec.ir import answer, validate
from treec.modelfile import decode_model, encode_model
from treec.modelfile.fingerprint import fingerprint


@settings(max_examples=200)
@given(seed=st.integers(0, 10**6), ensemble=st.booleans())
def test_a_model_survives_its_file(seed, ensemble):
    model = random_model(seed, awkward=True, ensemble=ensemble)
    stored = encode_model(model)
    loaded = validate(decode_model(stored.decode()))
    assert encode_model(loaded) == stored
    assert fingerprint(loaded) == fingerprint(model)
    assert all(answer(loaded, row) == answer(model, row) for row in random_rows(model, seed, 20))


SAVED = encode_model(treec.load(EXAMPLES / "quarantine.tree")).decode()


def test_each_node_has_a_line_of_its_own():
    nodes = [json.loads(line.rstrip(",")) for line in SAVED.splitlines() if '"id"' in line]
    assert nodes == json.loads(SAVED)["trees"][0]["nodes"]
    assert nodes[0]["branches"][0]["if"]["any"][0]["intervals"] == [{"at_least": 37.3}]


@pytest.mark.parametrize("stored", sorted((ROOT / "tests" / "stored").iterdir()), ids=lambda path: path.name)
def test_a_file_from_a_release_opens_whole_and_keeps_the_hash_in_its_name(stored):
    model = treec.load(stored)
    assert stored.stem.endswith(fingerprint(model))
    if stored.suffix == ".json":
        assert json.loads(encode_model(model)) == json.loads(stored.read_bytes())


def test_the_hash_follows_the_meaning_and_not_the_layout():
    text = (EXAMPLES / "quarantine.tree").read_text()
    original, moved, changed = (
        fingerprint(treec.parse(t)) for t in (text, f"\n\n{text}", text.replace("37.3", "37.4"))
    )
    assert original == moved != changed


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        (SAVED[:-40], "line 1[0-9]: .*truncated"),
        (SAVED.replace('"version": 1', '"version": 2').replace("trees", "woods"), "version 2.*upgrade treec"),
        (SAVED.replace('"name":', "name:", 1), "line 4: JSON is malformed"),
        (SAVED.replace('"then": 1', '"then": 0'), "node 0: .*cycle"),
        (SAVED.replace('"then": 1', '"then": 2'), "node 1: no branch leads to it"),
        (SAVED.replace('"feature": "contact"', '"feature": "contakt"'), "node 0: .*did you mean 'contact'"),
        (SAVED.replace('"at_least"', '"atleast"'), r"unknown field `atleast` - at `\$.trees\[0\].nodes\[0\]"),
        (SAVED.replace("[true]", '["yes"]'), "do not fit a boolean"),
        (SAVED.replace('"value": "go home"', '"value": "stay"'), "'stay', which is not one of the classes"),
        ('{"a": 1}', "missing required field `format`"),
        ('{"x": ' + "[" * 100_000, "nests far more deeply"),
        (b"\x80\x04\x95", r"pickle(.|\n)*treec.convert"),
        ("tree é".encode("cp1252"), "line 1: this is not UTF-8"),
    ],
    ids=range(14),
)
def test_a_bad_file_gets_its_name_the_place_and_the_cause(tmp_path, content, message):
    path = tmp_path / "model.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(treec.TreecError, match=f"model.json: .*{message}"):
        treec.load(path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_again_on_windows_is_the_same_model(tmp_path, encoding):
    (tmp_path / "model.json").write_bytes(SAVED.replace("\n", "\r\n").encode(encoding))
    assert encode_model(treec.load(tmp_path / "model.json")).decode() == SAVED


@settings(max_examples=600)
@given(seed=st.integers(0, 10**9))
def test_a_damaged_file_is_a_model_or_one_of_our_errors(tmp_path_factory, seed):
    rng = random.Random(seed)
    pieces = re.findall(r'"[^"]*"|[\w.-]+|.', encode_model(random_model(seed, ensemble=seed % 3 == 0)).decode(), re.S)
    values = [at for at, piece in enumerate(pieces) if len(piece) > 1 or piece.isdigit()]
    odd = ["null", "-1", "1e400", "[]", "{}", '""', "true", "0.5", "9" * 400]
    for at in rng.sample(values, rng.randint(1, 2)):
        pieces[at] = rng.choice([rng.choice(odd), pieces[rng.choice(values)]])
    path = tmp_path_factory.getbasetemp() / "damaged.json"
    path.write_text("".join(pieces))
    with contextlib.suppress(treec.TreecError):
        compile(treec.compile(treec.load(path), "python"), "emitted", "exec")


def test_a_file_with_no_name_takes_the_name_of_the_file(tmp_path):
    content = '{"format": "treec", "version": 1, "features": [], "trees": [{"nodes": [{"id": 0, "value": 1}]}]}'
    (path := tmp_path / "flat.json").write_text(content)
    assert treec.load(path).name == "flat"
