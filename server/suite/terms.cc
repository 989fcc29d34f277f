#include "server/suite/terms.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "proto/common/digest.h"
#include "proto/common/text.h"
#include "proto/common/words.h"
#include "server/suite/buffers.h"

namespace gpubench::suite {
namespace {

// Results keep these names and values, so a change of their spelling would read as a change of
// terms.
void AddTerm(v1::CaseResult& result, const std::string& name, const std::string& value,
             const std::string& digest = "") {
  constexpr std::size_t kDigestDigits = 16;
  v1::Term& term = *result.add_terms();
  term.set_name(name);
  term.set_value(Abridge(value, kMaxTermBytes));
  term.set_digest(digest.substr(0, kDigestDigits));
}

std::string TextOf(const Tolerance& tolerance) {
  return gpubench::Join({!tolerance.rtol && !tolerance.atol ? "the default" : "",
                         tolerance.rtol ? fmt::format("rtol {}", *tolerance.rtol) : "",
                         tolerance.atol ? fmt::format("atol {}", *tolerance.atol) : "",
                         tolerance.by_sum ? "of the sum alone" : ""},
                        ", ");
}

// The same for expressions that differ only in their spelling.
std::string PrefixForm(const Node& node) {
  std::string text = fmt::format("({} {} {:?}", static_cast<int>(node.kind),
                                 static_cast<int>(node.op), ToText(node.value));
  for (const Node& operand : node.operands) text += PrefixForm(operand);
  return text + ")";
}

void AddInit(const std::string& name, const ArgSpec& arg, const wire::Init& init,
             const Scope& scope, v1::CaseResult& result) {
  switch (init.kind_case()) {
    case wire::Init::kNormal:
      return AddTerm(result, name, "normal");
    case wire::Init::kZeros:
      return AddTerm(result, name, "zeros");
    case wire::Init::kRange:
      return AddTerm(result, name,
                     fmt::format("uniform from {} to {}", init.range().min(), init.range().max()));
    case wire::Init::kProbabilities:
      return AddTerm(result, name,
                     init.probabilities().logarithms() ? "log_probabilities" : "probabilities");
    case wire::Init::kFormula:
      return AddTerm(result, name, arg.init.operands[0].text,
                     Digest(init.formula().SerializeAsString()));
    case wire::Init::kData:
      return AddTerm(result, name, scope.Text(arg.init.file), init.data().digest());
    case wire::Init::KIND_NOT_SET:
      return;
  }
}

void AddBuffer(const ArgSpec& arg, const wire::Buffer& buffer, const Scope& scope, Case& made) {
  const std::string name = "args." + arg.name;
  const wire::PythonCall::Shape layout = LayoutOf(arg, scope);
  std::string text = fmt::format("{}[{}] {}", Word(buffer.type()),
                                 fmt::join(layout.extents(), ", "), Word(arg.role));
  if (!layout.strides().empty())
    text += fmt::format(", strides [{}]", fmt::join(layout.strides(), ", "));
  if (arg.requires_grad) text += ", requires_grad";
  AddTerm(made.result, name, text);
  AddInit(name + ".init", arg, buffer.init(), scope, made.result);
  if (arg.IsOutput()) AddTerm(made.result, name + ".check", fmt::to_string(arg.check));
  if (made.compared.contains(arg.name))
    AddTerm(made.result, name + ".tolerance", TextOf(made.compared.at(arg.name)));
}

}  // namespace

void AddTerms(const KernelSpec& kernel, const VariantSpec& variant, const Scope& scope,
              const std::vector<wire::Buffer>& buffers, Case& made) {
  v1::CaseResult& result = made.result;
  // Scratch and a variant's own scalars are how it works, and no part of what it is asked to do.
  auto index = made.program.buffers().begin();
  for (const std::vector<ArgSpec>* args : {&kernel.args, &variant.args}) {
    for (const ArgSpec& arg : *args) {
      if (!arg.value) {
        const wire::Buffer& buffer = buffers[*index++];
        if (arg.role != wire::Buffer::ROLE_SCRATCH) AddBuffer(arg, buffer, scope, made);
      } else if (args == &kernel.args) {
        const auto scalar = MakeScalar(TypeNameOf(arg, scope), *arg.value, scope);
        AddTerm(result, "args." + arg.name,
                fmt::format("{} {}", Word(scalar.type()), scalar.value()));
      }
    }
  }
  if (made.leaf_tolerance) AddTerm(result, "tolerance", TextOf(*made.leaf_tolerance));
  if (const std::string& check = made.program.python().check(); !check.empty())
    AddTerm(result, "check", check);
  AddTerm(result, "timer", Word(made.program.timer()));
  AddTerm(result, "timed", fmt::to_string(made.timed));
  for (std::size_t i = 0; i < kernel.signals.size(); ++i) {
    const SignalSpec& signal = kernel.signals[i];
    made.signals[i].digest = Digest(PrefixForm(scope.Bind(signal.value.node)));
    if (made.signals[i].uses_time || signal.metric.better() == v1::BETTER_NONE) continue;
    AddTerm(result, "signals." + signal.metric.name(), signal.value.text, made.signals[i].digest);
  }
}

void AddTerms(const OwnProgram& program, v1::CaseResult& result) {
  const auto& units = program.options.units();
  AddTerm(result, "unit", units.contains("") ? units.at("") : "the program's own");
}

}  // namespace gpubench::suite
