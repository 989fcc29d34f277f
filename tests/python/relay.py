"""A network that fails: it passes loopback connections on, and cuts the first at a given moment."""

import contextlib
import select
import socket
import socketserver
import threading


@contextlib.contextmanager
def relay(address, cuts):
    """`cuts(data, from_daemon)` says whether to drop this data, and the connection with it."""
    host, port = address.split(":")

    class Connection(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((host, int(port))) as daemon:
                other = {daemon: self.request, self.request: daemon}
                while True:
                    for source in select.select(list(other), [], [])[0]:
                        data = source.recv(1 << 16)
                        if not data:
                            return
                        if not server.has_cut and cuts(data, source is daemon):
                            server.has_cut = True
                            return
                        other[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Connection) as server:
        server.has_cut = False
        server.address = f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever).start()
        try:
            yield server
        finally:
            server.shutdown()
