// What the writer and the reader of an export share. post.proto describes its records.
#pragma once

#include <cstdint>

namespace gpubench::records {

constexpr std::uint32_t kExportVersion = 1;

}  // namespace gpubench::records
