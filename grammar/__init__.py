"""The grammars of the tree language, for lark."""
