"""A seccomp filter for the kernel interfaces that Linux namespaces do not isolate."""

import errno
import platform
import struct
from typing import NamedTuple


class _Architecture(NamedTuple):
    audit_id: int
    socket_call: int
    denied_calls: tuple[int, ...]
    """`add_key`, `request_key` and `keyctl` reach the user's keyrings, and `io_uring_setup` can
    create sockets without passing the filter."""


_ARCHITECTURES = {
    "x86_64": _Architecture(0xC000003E, 41, (248, 249, 250, 425)),
    "aarch64": _Architecture(0xC00000B7, 198, (217, 218, 219, 425)),
}
_AF_VSOCK = 40
"""Connects a virtual machine, such as WSL's, to its host."""
_X32_CALL_BIT = 0x40000000

# Classic BPF opcodes, and offsets in `struct seccomp_data`.
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_CALL_OFFSET, _ARCHITECTURE_OFFSET, _FIRST_ARGUMENT_OFFSET = 0, 4, 16
_ALLOW = (_RETURN, 0, 0, 0x7FFF0000)
_DENY = (_RETURN, 0, 0, 0x00050000 | errno.EPERM)


def compile_filter() -> bytes:
    """Return the BPF program for this processor. Raises `OSError` if there is none.

    An instruction is an opcode, the instructions to skip if true and if false, and an operand.
    """
    if not (architecture := _ARCHITECTURES.get(platform.machine())):
        raise OSError(f"there is no system call filter for {platform.machine()}")
    program = [
        (_LOAD, 0, 0, _ARCHITECTURE_OFFSET),
        (_JUMP_IF_EQUAL, 1, 0, architecture.audit_id),
        _DENY,
        (_LOAD, 0, 0, _CALL_OFFSET),
        (_JUMP_IF_AT_LEAST, 0, 1, _X32_CALL_BIT),
        _DENY,
    ]
    for call in architecture.denied_calls:
        program += [(_JUMP_IF_EQUAL, 0, 1, call), _DENY]
    program += [
        (_JUMP_IF_EQUAL, 0, 3, architecture.socket_call),
        (_LOAD, 0, 0, _FIRST_ARGUMENT_OFFSET),
        (_JUMP_IF_EQUAL, 0, 1, _AF_VSOCK),
        _DENY,
        _ALLOW,
    ]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
