"""Which user of this machine is at the other end of a loopback connection.

Linux answers that for one socket in microseconds; see sock_diag(7). Other systems cannot tell.
"""

import os
import socket
import struct
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address

Address = tuple[str, int]
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST = 4, 20, 1
ANY_STATE, NO_COOKIE = 2**32 - 1, b"\xff" * 8
_HEADER = struct.Struct("=IHH8x")
_KIND = struct.Struct("=BB2xI")
_SOCKET = struct.Struct("!HH16s16s4x8s")
# The message's type, the socket's two ports, its owner and its inode.
_ANSWER = struct.Struct("=4xH14x4s56xII")
_parsed = lru_cache(maxsize=16)(ip_address)


def is_own_user(client: Address, server: Address) -> bool:
    """Whether the client's socket is open, and belongs to the user who runs this process."""
    with suppress(AttributeError, OSError, ValueError, struct.error):
        source, target = _parsed(client[0]), _parsed(server[0])
        family = socket.AF_INET if source.version == 4 else socket.AF_INET6
        wanted = _SOCKET.pack(client[1], server[1], source.packed, target.packed, NO_COOKIE)
        query = _KIND.pack(family, socket.IPPROTO_TCP, ANY_STATE) + wanted
        header = _HEADER.pack(_HEADER.size + len(query), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST)
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as kernel:
            kernel.send(header + query)
            kind, ports, user, inode = _ANSWER.unpack_from(kernel.recv(4096, socket.MSG_DONTWAIT))
        # Failing the connection, Linux describes any listener on the client's port. And a socket that
        # was closed after sending has no inode, and passes for root's.
        found = kind == SOCK_DIAG_BY_FAMILY and ports == wanted[:4] and inode != 0
        return bool(found and user == os.geteuid())
    return False


def can_tell() -> bool:
    """Tried on a connection to this process itself."""
    with (
        suppress(OSError),
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as client,
    ):
        return is_own_user(client.getsockname(), listener.getsockname())
    return False
