#include "server/worker/base/layouts.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "proto/common/error.h"
#include "proto/common/text.h"
#include "server/worker/base/entries.h"
#include "server/worker/runtime/exports.h"

namespace gpubench::worker {
namespace {

class RecordReader {
 public:
  RecordReader(std::string_view image, std::uint64_t key) {
    const std::string_view wanted(reinterpret_cast<const char*>(&key), sizeof key);
    for (std::size_t at = image.find(wanted); at != std::string_view::npos;
         at = image.find(wanted, at + 1)) {
      thunk::LayoutRecord record{};
      image.copy(reinterpret_cast<char*>(&record), sizeof record, at);
      records_.emplace(record.number, record);
    }
  }

  wire::Layout Read(int number) const {
    const auto found = records_.find(number);
    if (found == records_.end()) throw Error(Code::kInternal, "A build lacks one of its records.");
    const thunk::LayoutRecord& record = found->second;
    wire::Layout layout;
    layout.set_kind(static_cast<wire::Layout::Kind>(record.kind));
    if (record.type >= 0) layout.set_type(static_cast<wire::Type>(record.type));
    layout.set_size(record.size);
    layout.set_offset(record.offset);
    layout.set_has_more_fields(record.has_more_fields != 0);
    std::string_view name(record.name, ::strnlen(record.name, sizeof record.name));
    if (name.ends_with(']')) name.remove_suffix(1);
    layout.set_name(ValidUtf8(name));
    return layout;
  }

  // In the order of MemberWriter::Write().
  wire::Layout ReadNext(const wire::Usage& usage) {
    const int number = next_++;
    wire::Layout layout = Read(number);
    std::vector<thunk::LayoutRecord> members;
    for (const wire::Usage& member : usage.members()) {
      const int own = next_;
      *layout.add_members() = ReadNext(member);
      members.push_back(records_.at(own));
    }
    // The compiler can count only an aggregate's fields.
    if (!members.empty() && records_.at(number).is_aggregate == 0)
      layout.set_has_more_fields(HasGaps(records_.at(number), std::move(members)));
    return layout;
  }

 private:
  // Whether the members leave more of the whole than padding would.
  static bool HasGaps(const thunk::LayoutRecord& whole, std::vector<thunk::LayoutRecord> members) {
    std::ranges::sort(members, {}, &thunk::LayoutRecord::offset);
    unsigned end = 0;
    for (const thunk::LayoutRecord& member : members) {
      if (member.offset >= end + member.alignment) return true;
      end = member.offset + member.size;
    }
    return whole.size >= end + whole.alignment;
  }
  std::map<int, thunk::LayoutRecord> records_;
  int next_ = thunk::kFirstMember;
};

}  // namespace

void ReadLayouts(const wire::BuildSpec& spec, wire::Artifact& artifact) {
  for (const Named& entry : EntriesOf(spec)) {
    RecordReader reader(artifact.image(), entry.key);
    wire::Layout& function = *artifact.add_entry_layouts();
    for (int i = 0; reader.Read(i).kind() != wire::Layout::KIND_MISSING; ++i) {
      const bool is_compound =
          i < entry.usage.members_size() && !entry.usage.members(i).members().empty();
      *function.add_members() =
          is_compound ? reader.ReadNext(entry.usage.members(i)) : reader.Read(i);
    }
  }
  for (const Named& symbol : SymbolsOf(spec)) {
    wire::Layout& variable = *artifact.add_symbol_layouts() =
        RecordReader(artifact.image(), symbol.key).ReadNext(symbol.usage);
    variable.set_name(symbol.name);
  }
}

}  // namespace gpubench::worker
