"""Usage: cache_client.py SOCKET ROUNDS

Waits for a memcached, stores and fetches values through four connections, and shuts it down.
"""

import socket
import sys
import time


def connect(path: str) -> socket.socket:
    while True:
        connection = socket.socket(socket.AF_UNIX)
        if connection.connect_ex(path) == 0:
            return connection
        connection.close()
        time.sleep(0.005)


def main() -> None:
    streams = [connect(sys.argv[1]).makefile("rwb") for _ in range(4)]
    for turn in range(int(sys.argv[2])):
        for stream in streams:
            stream.write(b"set key%d 0 0 5\r\nvalue\r\nget key%d\r\n" % (turn, turn // 2))
            stream.flush()
        for stream in streams:
            while stream.readline() not in (b"END\r\n", b""):
                pass
    streams[0].write(b"shutdown\r\n")
    streams[0].flush()
    streams[0].readline()


if __name__ == "__main__":
    main()
