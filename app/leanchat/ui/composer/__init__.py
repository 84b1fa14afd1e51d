"""The message composer: text input, attachments, and the chat's tool and model buttons."""
