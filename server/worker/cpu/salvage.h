// Compiling what can be compiled of a source that uses things which the cpu device lacks.
//
// A declaration that has errors is left out. A function whose body has errors calls an undefined
// function instead, so the linker says whether an entry reaches it. Code that would still compile
// without a declaration, but perhaps with another meaning, is left out with it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/worker/cpu/gpu_only.h"
#include "server/worker/cpu/pieces.h"

namespace gpubench::worker {

// An error of g++'s.
struct Complaint {
  int line = 0;
  // What follows "error: ", and all that g++ has printed about it.
  std::string message;
  std::string text;
};

// Why an entry cannot be built.
struct Obstacle {
  // What it uses that only a GPU has. Empty if it has a mistake.
  std::string feature;
  // The errors in what it reaches.
  std::string log;
};

class Salvage {
 public:
  // Gives g++'s log for a preprocessed text; empty if it has no error.
  using Checker = std::function<std::string(const std::string& text)>;

  // `unit` tells it from a build's other sources. `lacks` must outlive it.
  Salvage(std::string preprocessed, std::size_t unit, const Lacks& lacks);
  Salvage(const Salvage&) = delete;
  Salvage& operator=(const Salvage&) = delete;

  // Leaves out pieces until the rest has no error. False if one remains: an error in the thunk, or
  // one that no compiler would let pass.
  bool Run(const Checker& check);
  // What remains.
  std::string Text() const { return Assemble(/*names_pieces=*/false); }
  // Whether anything that was left out needs a GPU. If not, all errors may be mistakes.
  bool HasMetGpuOnly() const;
  // The first error of what was left out.
  std::string FirstError() const;

  // After Run() has failed.
  Obstacle Remaining() const;
  // From the log of a link that has failed. Empty if that names nothing of this unit.
  Obstacle Reached(const std::string& link_log) const;

 private:
  using Complaints = std::vector<Complaint>;

  std::string StubName(int piece) const;
  // For each token, the piece that is left out with it, or else the innermost; -1 if there is none.
  std::vector<int> Owners() const;
  std::string Assemble(bool names_pieces) const;
  // By piece. Those that belong to none are under -1.
  static std::map<int, Complaints> Read(const std::string& log);
  bool IsMistake(int piece, const Complaints& complaints) const;
  // The feature that explains the error, perhaps through a piece that was left out before.
  std::string FeatureBehind(int piece, const Complaint& complaint) const;
  std::string FeatureOf(int piece, const Complaints& complaints) const;
  // Whether its users might compile without it, against another overload, template or variable.
  bool MayBeReplaced(int index) const;
  // These leave out more, and say whether there was any.
  bool LeaveOutFailed();
  bool LeaveOutUsers();
  // With `next`, only where that follows the word.
  bool Mentions(const Piece& piece, std::string_view word, std::string_view next = "") const;

  const std::string preprocessed_;
  const Tokens tokens_;
  const std::vector<Piece> pieces_;
  const std::size_t unit_;
  const Lacks& lacks_;
  std::map<int, Obstacle> left_out_;
  std::map<int, Complaints> remaining_;
  // Why an entry that the thunk names may be another function than on a GPU.
  std::optional<Obstacle> replaced_entry_;
};

}  // namespace gpubench::worker
