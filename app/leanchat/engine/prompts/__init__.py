"""The system prompt, and the hidden notes that are attached to user messages."""
