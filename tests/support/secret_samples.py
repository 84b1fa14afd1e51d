"""Secrets for tests, built at run time so that the repository holds nothing that resembles one."""

import base64
import random
import string

ALPHANUMERIC = string.ascii_letters + string.digits


def create_token(length=32, alphabet=ALPHANUMERIC, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


def create_private_key(algorithm="OPENSSH "):
    label = algorithm + " ".join(["PRIVATE", "KEY"])
    body = base64.encodebytes(random.Random(1).randbytes(300)).decode()
    return f"-----BEGIN {label}-----\n{body}-----END {label}-----\n"


def create_url(password, scheme="postgres", user="app", host="db.test/notes"):
    return f"{scheme}://{':'.join([user, password])}@{host}"
