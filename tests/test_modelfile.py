from hypothesis import given, settings
from hypothesis import strategies as st

from tests.random_models import random_model, random_rows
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
