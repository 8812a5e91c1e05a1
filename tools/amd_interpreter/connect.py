"""Hands the stand-in driver's pipes and memory to the server at SOCKET, until it is done with them.

usage: python -I -S connect.py SOCKET
"""

import socket
import sys

REQUESTS, ANSWERS, DEVICE_MEMORY = 0, 1, 3

with socket.socket(socket.AF_UNIX) as server:
    server.connect(sys.argv[1])
    socket.send_fds(server, [b"."], [REQUESTS, ANSWERS, DEVICE_MEMORY])
    server.recv(1)
