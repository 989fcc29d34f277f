#include "storage/files.h"

#include "storage/query.h"

namespace gpubench::storage {

void PutFiles(Database& db, const Contents& contents) {
  if (contents.empty()) return;
  db.Write([&](SQLite::Database& sql) {
    Query insert(sql, R"(
        INSERT INTO files (digest, size, content) VALUES (?, ?, ?)
        ON CONFLICT (digest) DO UPDATE SET size = excluded.size, content = excluded.content WHERE size < 0)");
    for (const auto& [digest, content] : contents)
      insert.With(digest, content.size(), Bytes{content}).Run();
  });
}

void MarkDamaged(Database& db, const std::string& digest) {
  db.Write([&](SQLite::Database& sql) {
    Query(sql, "UPDATE files SET size = -1 WHERE digest = ?").With(digest).Run();
  });
}

std::optional<std::string> FindFile(Database& db, const std::string& digest) {
  std::optional<std::string> content;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT content FROM files WHERE digest = ?");
    if (select.With(digest).Next()) content = select.Text(0);
  });
  return content;
}

std::map<std::string, std::uint64_t> FileSizes(Database& db,
                                               const std::vector<std::string>& digests) {
  std::map<std::string, std::uint64_t> sizes;
  db.Read([&](SQLite::Database& sql) {
    Query select(sql, "SELECT size FROM files WHERE digest = ? AND size >= 0");
    for (const std::string& digest : digests) {
      if (select.With(digest).Next()) sizes[digest] = select.Int(0);
    }
  });
  return sizes;
}

}  // namespace gpubench::storage
