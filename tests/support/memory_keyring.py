"""A keyring backend whose entries a test can read and preset."""


class MemoryKeyring:
    priority = 1

    def __init__(self):
        self.entries = {}

    def get_password(self, service, name):
        return self.entries.get((service, name))

    def set_password(self, service, name, value):
        self.entries[service, name] = value

    def delete_password(self, service, name):
        del self.entries[service, name]
