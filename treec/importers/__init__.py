"""Other tools' models, translated exactly."""
