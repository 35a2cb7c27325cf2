import math

import pytest

from treec.scoring import scorer


@pytest.fixture(params=[math.inf, -1.0], ids=["interpreter", "kernel"])
def path(request, monkeypatch):
    """Run the test once on each way to predict."""
    monkeypatch.setattr(scorer, "START_UP_SECONDS", request.param)
    monkeypatch.setattr(scorer, "PACKING_SECONDS", request.param)
