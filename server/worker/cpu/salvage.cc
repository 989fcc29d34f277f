#include "server/worker/cpu/salvage.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include <algorithm>
#include <sstream>

namespace gpubench::worker {
namespace {

// Each pass finds the users of what the one before has left out.
constexpr int kMostPasses = 16;

// The name that the error says is unknown; empty for any other error.
std::string UnknownName(const Complaint& complaint) {
  static const RE2 kUnknown(
      R"('(?:[^']*::)?(\w+)'.*(?:not (?:been )?declared|does not name|is not a member|is not a type|)"
      R"(is not a namespace|must be available)|has no member named '(\w+)')");
  std::string name;
  std::string member;
  RE2::PartialMatch(complaint.message, kUnknown, &name, &member);
  return name + member;
}

bool IsCertain(const Complaint& complaint) {
  static const RE2 kCertain("^(?:expected |stray |missing terminating|static assertion failed)");
  return RE2::PartialMatch(complaint.message, kCertain);
}

std::string TextOf(const std::vector<Complaint>& complaints) {
  std::string text;
  for (const Complaint& complaint : complaints) text += complaint.text;
  return text;
}

// One mistake among them makes the whole a mistake.
void AddTo(Obstacle& all, const Obstacle& one) {
  if (all.log.empty() || (one.feature.empty() && !all.feature.empty())) {
    all = one;
  } else if (one.feature.empty()) {
    all.log += one.log;
  }
}

}  // namespace

Salvage::Salvage(std::string preprocessed, std::size_t unit, const Lacks& lacks)
    : preprocessed_(std::move(preprocessed)),
      tokens_(preprocessed_),
      pieces_(SplitIntoPieces(tokens_)),
      unit_(unit),
      lacks_(lacks) {}

std::string Salvage::StubName(int piece) const {
  return fmt::format("gpubench_left_out_{}_{}_", unit_, piece);
}

std::vector<int> Salvage::Owners() const {
  std::vector<int> owners(tokens_.size(), -1);
  for (int i = 0; i < std::ssize(pieces_); ++i) {
    const Piece& piece = pieces_[i];
    if (!left_out_.contains(owners[piece.first]))
      std::fill(owners.begin() + piece.first, owners.begin() + piece.last + 1, i);
  }
  return owners;
}

// With `names_pieces`, each piece is in a file of its own, such as "@12@k.cu".
std::string Salvage::Assemble(bool names_pieces) const {
  const std::vector<int> owners = Owners();
  std::string text;
  for (const auto& [index, obstacle] : left_out_) {
    if (pieces_[index].is_body())
      text += fmt::format("extern \"C\" [[noreturn]] void {}();\n", StubName(index));
  }
  static const RE2 kMarker(R"((?m)^# \d.*$)", RE2::Latin1);
  const char* copied = preprocessed_.data();
  for (int i = 0; i < tokens_.size(); ++i) {
    const Token& token = tokens_.token(i);
    const int owner = owners[i];
    std::string gap(copied, token.text.begin());
    copied = token.text.data() + token.text.size();
    const bool is_left_out = left_out_.contains(owner);
    if (is_left_out && i != pieces_[owner].first) continue;
    const bool has_marker =
        gap.find('#') != std::string::npos && RE2::GlobalReplace(&gap, kMarker, "") > 0;
    text += gap;
    if (has_marker || i == 0 || owner != owners[i - 1]) {
      text += fmt::format("\n# {} \"{}{}\"{}\n", token.line,
                          names_pieces && owner >= 0 ? fmt::format("@{}@", owner) : "", token.file,
                          token.system ? " 3" : "");
    }
    if (!is_left_out) text += token.text;
    if (is_left_out && pieces_[owner].is_body())
      text += fmt::format("{{ {}(); }}", StubName(owner));
  }
  return text + "\n";
}

std::map<int, Salvage::Complaints> Salvage::Read(const std::string& log) {
  static const RE2 kPlace(R"(^@(\d+)@.*?:(\d+):\d+: )");
  static const RE2 kError(R"(^\S.*?: error: (.*))");
  static const RE2 kPrefix(R"(@\d+@(?:\./)?)");
  std::map<int, Complaints> found;
  // An error in a header's template belongs to the innermost of the user's pieces that needs it.
  std::pair<int, int> needed_by(-1, 0);
  std::istringstream lines(log);
  for (std::string line; std::getline(lines, line);) {
    std::pair<int, int> place(-1, 0);
    RE2::PartialMatch(line, kPlace, &place.first, &place.second);
    if (line.find(": In ") != std::string::npos || line.ends_with("At global scope:"))
      needed_by.first = -1;
    if (needed_by.first < 0 && line.find(":   required ") != std::string::npos) needed_by = place;
    RE2::GlobalReplace(&line, kPrefix, "");
    std::string message;
    if (!RE2::PartialMatch(line, kError, &message)) continue;
    if (place.first < 0 && !line.starts_with('<')) place = needed_by;
    found[place.first].push_back({place.second, message, line + "\n"});
  }
  return found;
}

bool Salvage::Mentions(const Piece& piece, std::string_view word, std::string_view next) const {
  for (int i = piece.first; i <= piece.last; ++i) {
    if (tokens_.At(i) == word && (next.empty() || tokens_.At(i + 1) == next)) return true;
  }
  return false;
}

std::string Salvage::FeatureBehind(int piece, const Complaint& complaint) const {
  std::string name = UnknownName(complaint);
  std::vector<std::string_view> words;
  for (int i = piece < 0 ? 0 : pieces_[piece].first; piece >= 0 && i <= pieces_[piece].last; ++i) {
    if (tokens_.token(i).line != complaint.line || !tokens_.IsWord(i)) continue;
    if (lacks_.IsOfLibrary(tokens_.At(i), tokens_.At(i + 1)))
      return tokens_.At(i + 1) == "::" ? fmt::format("{}::{}", tokens_.At(i), tokens_.At(i + 2))
                                       : std::string(tokens_.At(i));
    if (tokens_.IsAny(i + 1, {"(", "<", "::"})) words.push_back(tokens_.At(i));
  }
  if (lacks_.IsGpuOnly(name)) return name;
  for (const auto& [index, obstacle] : left_out_) {
    const Piece& earlier = pieces_[index];
    const auto is_called = [&](std::string_view word) {
      return Mentions({pieces_[earlier.function].first, earlier.first - 1}, word);
    };
    const auto is_declared = [&](std::string_view word) {
      return Mentions(earlier, word, ";") || Mentions(earlier, word, "=");
    };
    bool explains = false;
    if (earlier.is_body()) {
      // Its callers may need its value or its type, which its body gave.
      explains =
          (is_called("constexpr") || is_called("auto")) && std::ranges::any_of(words, is_called);
    } else {
      explains =
          std::ranges::any_of(words, is_declared) ||
          (!name.empty() && (Mentions(earlier, name) || Mentions(earlier, "using", "namespace")));
    }
    if (explains && !obstacle.feature.empty()) return obstacle.feature;
  }
  return "";
}

std::string Salvage::FeatureOf(int piece, const Complaints& complaints) const {
  std::string feature;
  for (const Complaint& complaint : complaints) {
    const std::string own = FeatureBehind(piece, complaint);
    if (feature.empty()) feature = own;
    if (!own.empty() || piece < 0 || !pieces_[piece].is_body()) continue;
    // Errors after the first may follow from it, but not a name that stands nowhere else.
    const std::string name = UnknownName(complaint);
    int uses = 0;
    for (int i = pieces_[piece].first; i <= pieces_[piece].last; ++i)
      uses += tokens_.At(i) == name && !tokens_.IsAny(i - 1, {".", "->", "::"}) ? 1 : 0;
    if (feature.empty() ||
        (uses == 1 && std::ranges::count(complaints, complaint.line, &Complaint::line) == 1))
      return "";
  }
  return feature;
}

// The cpu device may lack any function that a body calls, but it knows C++.
bool Salvage::IsMistake(int piece, const Complaints& complaints) const {
  if (piece < 0) return true;
  if (!FeatureOf(piece, complaints).empty()) return false;
  if (pieces_[piece].is_body()) return std::ranges::all_of(complaints, IsCertain);
  return std::ranges::none_of(complaints, [&](const Complaint& complaint) {
    return lacks_.MayBeLacking(UnknownName(complaint), complaint.message);
  });
}

bool Salvage::LeaveOutFailed() {
  bool has_changed = false;
  // A declaration that g++ has not understood causes errors in bodies that have none.
  for (const bool bodies : {false, true}) {
    if (has_changed) break;
    for (const auto& [piece, complaints] : remaining_) {
      if (piece < 0 || pieces_[piece].is_body() != bodies) continue;
      if (bodies && left_out_.contains(piece)) {
        // Such as a constexpr function, which cannot call the stub.
        has_changed |= left_out_.emplace(pieces_[piece].function, left_out_[piece]).second;
      } else if (!IsMistake(piece, complaints)) {
        has_changed |=
            left_out_.emplace(piece, Obstacle{FeatureOf(piece, complaints), TextOf(complaints)})
                .second;
      }
    }
  }
  return has_changed;
}

bool Salvage::MayBeReplaced(int index) const {
  const Piece& piece = pieces_[index];
  if (piece.parameters > 0) {
    // No call that compiles here has a tensor or a library's handle to pass.
    for (int i = piece.parameters; i < tokens_.Partner(piece.parameters); ++i) {
      const std::string_view word = tokens_.At(i);
      if (word == "=") break;
      if (word == "Tensor" || (word.ends_with("_t") && lacks_.IsOfLibrary(word, ""))) return false;
    }
    return true;
  }
  const auto has_same_name = [&](const Piece& other) {
    return &other != &piece && std::ranges::any_of(other.names, [&](int name) {
      return std::ranges::any_of(piece.names,
                                 [&](int own) { return tokens_.At(own) == tokens_.At(name); });
    });
  };
  if (tokens_.At(piece.first) == "using" && !Mentions(piece, "="))
    return !Mentions(piece, "namespace");
  return piece.owner >= 0 || std::ranges::any_of(pieces_, has_same_name);
}

bool Salvage::LeaveOutUsers() {
  const std::size_t before = left_out_.size();
  std::map<std::string_view, Obstacle> doubtful;
  for (const auto& [index, obstacle] : std::map(left_out_)) {
    const Piece& piece = pieces_[index];
    if (piece.is_body() || !MayBeReplaced(index)) continue;
    // Without a field a class has another layout, and an operator has no name to look for.
    const bool is_field = piece.parameters == 0 && !Mentions(piece, "static") &&
                          !tokens_.IsAny(piece.first, {"using", "typedef", "template", "enum",
                                                       "friend", "static_assert"});
    if (piece.owner >= 0 && (is_field || Mentions(piece, "operator"))) {
      left_out_.emplace(piece.owner, obstacle);
    } else {
      for (const int name : piece.names) doubtful.emplace(tokens_.At(name), obstacle);
    }
  }
  const std::vector<int> owners = Owners();
  for (int i = 0; i < tokens_.size(); ++i) {
    const auto found = doubtful.find(tokens_.At(i));
    if (found == doubtful.end()) continue;
    if (owners[i] >= 0 && std::ranges::count(pieces_[owners[i]].names, i) == 0)
      left_out_.emplace(owners[i], found->second);
    if (tokens_.token(i).file == "<entry>") replaced_entry_ = found->second;
  }
  return left_out_.size() > before;
}

bool Salvage::Run(const Checker& check) {
  for (int pass = 0; pass < kMostPasses; ++pass) {
    const std::string log = check(Assemble(/*names_pieces=*/true));
    if (log.empty()) {
      if (!LeaveOutUsers() || replaced_entry_) return !left_out_.empty() && !replaced_entry_;
    } else {
      remaining_ = Read(log);
      if (!LeaveOutFailed()) break;
    }
  }
  return false;
}

bool Salvage::HasMetGpuOnly() const {
  return std::ranges::any_of(left_out_,
                             [](const auto& one) { return !one.second.feature.empty(); });
}

std::string Salvage::FirstError() const {
  const std::string log = left_out_.empty() ? "" : left_out_.begin()->second.log;
  return log.substr(0, log.find('\n') + 1);
}

Obstacle Salvage::Remaining() const {
  if (replaced_entry_) return *replaced_entry_;
  Obstacle all;
  for (const auto& [piece, complaints] : remaining_) {
    // The thunk's errors may follow from any other.
    if (piece < 0 && remaining_.size() > 1) continue;
    Obstacle own{FeatureOf(piece, {complaints[0]}), TextOf(complaints)};
    // An entry whose own declaration has a mistake is unknown to the thunk.
    for (const auto& [index, earlier] : left_out_) {
      const std::string name = UnknownName(complaints[0]);
      if (!pieces_[index].is_body() && Mentions(pieces_[index], name))
        own.log.insert(0, earlier.log);
    }
    AddTo(all, own);
  }
  return all;
}

Obstacle Salvage::Reached(const std::string& link_log) const {
  Obstacle all;
  for (const auto& [piece, obstacle] : left_out_) {
    if (link_log.find(StubName(piece)) != std::string::npos) AddTo(all, obstacle);
  }
  return all;
}

}  // namespace gpubench::worker
