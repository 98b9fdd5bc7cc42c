import socket
import threading

OURS, THEIRS = socket.socketpair()


def serve(total=0):
    while True:
        total += THEIRS.recv(1)[0]
        THEIRS.send(bytes([total]))


def ask(n):
    OURS.send(bytes([n]))
    return OURS.recv(1)[0]


threading.Thread(target=serve, daemon=True).start()
