"""Operating system services: directories, HTTP, the keychain, processes and secret redaction."""
