// Making and ending tokens. Each call is specified in service.proto.
#pragma once

#include "gpubench/v1/admin.pb.h"
#include "server/access/caller.h"
#include "storage/database.h"

namespace gpubench::admin {

// Leaves `server` and `ca` to whoever listens.
v1::CreateTokenResponse CreateToken(storage::Database& db, const access::Caller& caller,
                                    const v1::CreateTokenRequest& request);
v1::ListTokensResponse ListTokens(storage::Database& db);
v1::RevokeTokenResponse RevokeToken(storage::Database& db, const access::Caller& caller,
                                    const v1::RevokeTokenRequest& request);

}  // namespace gpubench::admin
