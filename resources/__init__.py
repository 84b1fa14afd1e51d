"""Icons, themes, translations, prompts and model data."""
