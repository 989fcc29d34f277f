// Tokens, by the digests of their secrets.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gpubench/v1/admin.pb.h"
#include "storage/database.h"

namespace gpubench::storage {

// Stores nothing, and gives false, if `blocks` holds for the last token of that name.
bool InsertToken(Database& db, const std::string& digest, const v1::Token& token,
                 const std::function<bool(const v1::Token&)>& blocks);

std::optional<v1::Token> FindToken(Database& db, const std::string& digest);

// The newest `limit`, oldest first.
std::vector<v1::Token> FindTokens(Database& db, int limit);

// Marks the last token of that name as revoked, unless it already is. Empty if there is none.
std::optional<v1::Token> RevokeToken(Database& db, const std::string& name,
                                     const google::protobuf::Timestamp& now);

}  // namespace gpubench::storage
