"""Posts a result file to a gpubench daemon, and prints its diff against the post before.

    GPUBENCH_TOKEN=gpb_... python3 client.py gpu1:7420 results.json certificate.pem

The certificate is the daemon's; leave it out for one that has no TLS.
It needs grpcio, and stubs made from the protos: see daemon.md.
"""

import os
import sys
import uuid
from collections.abc import Iterator
from pathlib import Path

import grpc
from gpubench.v1 import diff_pb2, post_pb2, run_pb2, service_pb2, service_pb2_grpc

CALLER = [("authorization", "Bearer " + os.environ["GPUBENCH_TOKEN"])]
PIECE_BYTES = 1 << 20


def pieces(path: Path) -> Iterator[service_pb2.PostRunRequest]:
    against = run_pb2.Against(ref="latest", allow_missing=True)
    spec = post_pb2.PostSpec(project="example", against=against)
    yield service_pb2.PostRunRequest(spec=spec, request_id=str(uuid.uuid4()), file_name=path.name)
    with path.open("rb") as file:
        while data := file.read(PIECE_BYTES):
            yield service_pb2.PostRunRequest(data=data)
    yield service_pb2.PostRunRequest(last=True)


def connect(address: str, certificate: str) -> grpc.Channel:
    if not certificate:
        return grpc.insecure_channel(address)
    trusted = grpc.ssl_channel_credentials(Path(certificate).read_bytes())
    return grpc.secure_channel(address, trusted)


def main(address: str, path: str, certificate: str = "") -> int:
    with connect(address, certificate) as channel:
        daemon = service_pb2_grpc.GpuBenchStub(channel)
        run = daemon.PostRun(pieces(Path(path)), metadata=CALLER).runs[0]
        request = service_pb2.DiffRunsRequest(current=run_pb2.RunRef(ref=str(run.id)))
        diff = service_pb2.DiffRunsResponse()
        for part in daemon.DiffRuns(request, metadata=CALLER):
            diff.MergeFrom(part)
    for case in diff.cases:
        print(case.name, diff_pb2.Verdict.Name(case.verdict))
    return 0 if diff.summary.gate.passed else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
