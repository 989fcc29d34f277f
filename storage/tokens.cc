#include "storage/tokens.h"

#include "storage/query.h"

namespace gpubench::storage {

constexpr const char* kLastOfName = "SELECT token, id FROM tokens WHERE name = ? ORDER BY id DESC";

bool InsertToken(Database& db, const std::string& digest, const v1::Token& token,
                 const std::function<bool(const v1::Token&)>& blocks) {
  bool blocked = false;
  db.Write([&](SQLite::Database& sql) {
    Query last(sql, kLastOfName);
    blocked = last.With(token.name()).Next() && blocks(last.Parse<v1::Token>(0));
    if (blocked) return;
    Query(sql, "INSERT INTO tokens (digest, name, token) VALUES (?, ?, ?)")
        .With(digest, token.name(), token)
        .Run();
  });
  return !blocked;
}

std::optional<v1::Token> FindToken(Database& db, const std::string& digest) {
  std::optional<v1::Token> token;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT token FROM tokens WHERE digest = ?");
    if (select.With(digest).Next()) token = select.Parse<v1::Token>(0);
  });
  return token;
}

std::vector<v1::Token> FindTokens(Database& db, int limit) {
  std::vector<v1::Token> tokens;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql,
                 "SELECT token FROM (SELECT * FROM tokens ORDER BY id DESC LIMIT ?) ORDER BY id");
    for (select.With(limit); select.Next();) tokens.push_back(select.Parse<v1::Token>(0));
  });
  return tokens;
}

std::optional<v1::Token> RevokeToken(Database& db, const std::string& name,
                                     const google::protobuf::Timestamp& now) {
  std::optional<v1::Token> token;
  db.Write([&](SQLite::Database& sql) {
    Query last(sql, kLastOfName);
    if (!last.With(name).Next()) return;
    token = last.Parse<v1::Token>(0);
    if (token->has_revoked()) return;
    *token->mutable_revoked() = now;
    Query(sql, "UPDATE tokens SET token = ? WHERE id = ?").With(*token, last.Int(1)).Run();
  });
  return token;
}

}  // namespace gpubench::storage
