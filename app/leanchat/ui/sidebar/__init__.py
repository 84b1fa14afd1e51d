"""The sidebar: the list of chats and projects, and the commands that act on them."""
