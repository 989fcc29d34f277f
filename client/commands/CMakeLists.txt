gpubench_library(client_commands PCH gpubench_grpc USES gpubench_client_rpc CLI11::CLI11)
