#include "server/ingest/shards.h"

#include <map>

#include "proto/common/digest.h"
#include "proto/common/error.h"
#include "server/records/request_checks.h"

namespace gpubench::ingest {

Assembly Assemble(storage::Database& db, const storage::Shard& shard, v1::PostSpec spec) {
  const std::string& model = shard.results.run().device_model();
  auto family = storage::FindShards(db, shard.family);
  for (const auto& [number, held] : family) {
    if (held.run().device_model() == model) continue;
    throw Invalid(
        "Shard {} of this key is of the device {}, and this one of {}. Give each device a key of "
        "its own, or all shards one --device.",
        number, held.run().device_model(), model);
  }
  family[shard.number] = shard.results;
  const std::uint32_t count = spec.shard().count();
  spec.clear_shard();
  std::string identity = records::DigestOf(spec);
  for (const auto& [number, held] : family) identity += records::DigestOf(held);
  Assembly all{.identity = Digest(identity)};
  std::map<std::string, std::uint32_t> origins;
  for (std::uint32_t number = 1; number <= count; ++number) {
    if (!family.contains(number)) all.missing.push_back(number);
    for (v1::CaseResult& result : *family[number].mutable_results()) {
      if (const auto [origin, is_new] = origins.emplace(result.name(), number); !is_new) {
        throw Invalid("The shards {} and {} both have {}. Give each case to one shard.",
                      origin->second, number, result.name());
      }
      all.results.push_back(std::move(result));
    }
  }
  return all;
}

}  // namespace gpubench::ingest
