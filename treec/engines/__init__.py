"""Running emitted code in the real interpreter or database."""
