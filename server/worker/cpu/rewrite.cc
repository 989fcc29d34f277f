#include "server/worker/cpu/rewrite.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "server/worker/cpu/tokens.h"

namespace gpubench::worker {
namespace {

class Rewriter : Tokens {
 public:
  using Tokens::Tokens;

  std::string Rewrite() {
    for (int i = 0; i < size(); ++i) {
      if (Triple(i, "<") && At(i - 1) != "operator") RewriteLaunch(i);
      if (!token(i).IsWord()) continue;
      if (IsAny(i, {"__host__", "__device__", "__global__"})) {
        edits_[i] = std::string(At(i).size(), ' ');
      }
      if (At(i) == "gpubench_unused_main" && At(i - 1) == "int") AddReturn(i);
      if (At(i) == "__shared__") RewriteShared(i);
      if (!token(i).system && IsAny(i, {"asm", "__asm", "__asm__"})) RewriteAsm(i);
      // The standard library has this word inside attributes, so it cannot be a macro.
      if (At(i) == "__noinline__" && !IsAny(i - 1, {"(", ",", "::", "["})) {
        edits_[i] = "__attribute__((noinline))";
      }
    }
    std::string result;
    std::size_t copied = 0;
    for (const auto& [index, replacement] : edits_) {
      const std::size_t start = At(index).data() - text().data();
      result.append(text().substr(copied, start - copied)).append(replacement);
      copied = start + At(index).size();
    }
    return result.append(text().substr(copied));
  }

 private:
  bool Triple(int i, std::string_view text) const {
    return At(i) == text && At(i + 1) == text && At(i + 2) == text;
  }

  int TemplateStart(int i) const {
    for (int depth = 0; !At(i).empty(); i = Partner(i, -1) - 1) {
      if (At(i) == ">") ++depth;
      if (At(i) == "<" && --depth == 0) break;
    }
    return i;
  }

  // The first token of the expression, such as `ns::kernel<T, 4>` or `(*table[i])`, that ends at
  // `i`.
  int CalleeStart(int i) const {
    const auto is_name = [&](int at) { return IsWord(at) && !IsAny(at, {"else", "do", "return"}); };
    while (true) {
      if (At(i) == ">") i = TemplateStart(i) - 1;
      if (IsAny(i, {")", "]"})) {
        i = Partner(i, -1);
        if (!is_name(i - 1) && !IsAny(i - 1, {"]", ">"})) return i;
        --i;
        continue;
      }
      if (At(i - 1) == "template") --i;
      if (!IsAny(i - 1, {"::", ".", "->"})) return i;
      if (At(i - 1) == "::" && !is_name(i - 2) && At(i - 2) != ">") return i - 1;
      i -= 2;
    }
  }

  // The parameters of the lambda that calls a kernel, and the arguments that it hands on. A literal
  // 0 or NULL is repeated in the call, since a copy of it would not convert to a pointer.
  std::pair<std::string, std::string> Forwarding(int open) const {
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    const int close = Partner(open);
    for (int i = open + 1; i < close; i = Partner(i) + 1) {
      // Commas no longer tell how many arguments there are.
      if (At(i) == "<" || Triple(i, ".")) return {"auto&... gpubench_all", "gpubench_all..."};
      if (i != open + 1 && At(i - 1) != ",") continue;
      const bool null = IsAny(i, {"0", "__null"}) && IsAny(i + 1, {",", ")"});
      arguments.push_back(null ? std::string(At(i)) : fmt::format("gpubench_{}", i));
      parameters.push_back(null ? "auto&" : "auto& " + arguments.back());
    }
    return {fmt::to_string(fmt::join(parameters, ", ")),
            fmt::to_string(fmt::join(arguments, ", "))};
  }

  // kernel<<<config>>>(x) becomes Launcher("kernel", [&](auto& a) { kernel(a); }, config)(x).
  void RewriteLaunch(int open) {
    int close = open + 3;
    while (!Triple(close, ">") || At(close + 3) != "(") {
      if (IsAny(close, {"", ";"})) return;
      close = Partner(close) + 1;
    }
    const int start = CalleeStart(open - 1);
    if (start < 0) return;
    int name = At(open - 1) == ">" ? TemplateStart(open - 1) - 1 : open - 1;
    while (name > start && !IsWord(name)) --name;
    const auto [parameters, arguments] = Forwarding(close + 3);
    edits_[start] = fmt::format(" ::gpubench::cpu::Launcher(\"{}\", [&]({}) {{ {}",
                                IsWord(name) ? At(name) : "a kernel", parameters, At(start));
    edits_[open] = fmt::format("({}); }},", arguments);
    edits_[close] = ")";
    for (const int i : {open + 1, open + 2, close + 1, close + 2}) edits_[i] = " ";
  }

  // One block runs at a time, so a static serves. `extern T a[]` becomes a reference to the
  // launch's dynamic shared memory.
  void RewriteShared(int at) {
    int first = at;
    while (!IsAny(first - 1, {"", ";", "{", "}"})) --first;
    bool dynamic = false;
    edits_[at] = "static    ";
    if (At(at + 1) == "alignas" && Partner(at + 2) < size()) {
      // g++ takes alignas only before all specifiers.
      edits_[at] = "          ";
      edits_[Partner(at + 2)] = ") static ";
    }
    for (int i = first; !IsAny(i, {"", ";"}); i = Partner(i) + 1) {
      if (IsAny(i, {"extern", "static"})) edits_[i] = "      ";
      if (At(i) == "extern") dynamic = true;
      if (At(i) == "extern" && At(i + 1).ends_with('"')) edits_[i + 1] = "";
      if (!dynamic || !IsWord(i) || At(i + 1) != "[") continue;
      edits_[i] = fmt::format("(&{})", At(i));
      int end = i;
      while (!IsAny(end, {"", ",", ";"})) end = Partner(end) + 1;
      if (end < size()) edits_[end] = fmt::format(" = ::gpubench::cpu::DynamicShared(){}", At(end));
    }
  }

  // Under another name, `main` may no longer run off its end.
  void AddReturn(int name) {
    const int body = Partner(name + 1) + 1;
    if (At(body) == "{" && Partner(body) < size()) edits_[Partner(body)] = "return 0; }";
  }

  // PTX becomes a call that cannot be linked, which matters only if an entry reaches it.
  void RewriteAsm(int at) {
    int open = at + 1;
    while (IsWord(open)) ++open;
    const int close = Partner(open);
    if (At(open) != "(" || close >= size()) return;
    if (At(open + 1) == "\"\"" && !token(open + 2).IsString()) {
      // It only restrains the optimiser, but its operands name the registers of PTX.
      for (int i = open + 2; i < close; ++i) {
        if (IsAny(i, {"\"f\"", "\"d\"", "\"l\"", "\"h\""})) edits_[i] = "\"g\"";
        if (IsAny(i, {"\"+f\"", "\"+d\"", "\"+l\"", "\"+h\""})) edits_[i] = "\"+g\"";
      }
      return;
    }
    const bool label =
        close == open + 2 && At(open + 1).find_first_of("; ") == std::string_view::npos;
    if (label) return;
    for (int i = at; i < close; ++i) {
      if (i > open && At(i) == "(") {
        // An operand stays, so that a mistake in it is found.
        edits_[i] = ", (void)(";
        i = Partner(i);
      } else {
        edits_[i] = std::string(std::ranges::count(At(i), '\n'), '\n');
      }
    }
    edits_[at] = " (::gpubench::needs_gpu::inline_PTX()";
  }

  // What stands in place of a token.
  std::map<int, std::string> edits_;
};

}  // namespace

std::string RewriteCuda(std::string_view preprocessed) { return Rewriter(preprocessed).Rewrite(); }

}  // namespace gpubench::worker
