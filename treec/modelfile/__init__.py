"""treec's own model file: versioned JSON with one node on each line."""

from treec.modelfile.decode import decode_model
from treec.modelfile.encode import encode_model

__all__ = ["decode_model", "encode_model"]
