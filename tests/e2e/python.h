// A Lab for the `python` kind, whose default environment is the system's Python with NumPy.
#pragma once

#include "proto/common/words.h"
#include "tests/e2e/lab.h"

namespace gpubench::e2e {

constexpr const char* kSystemPython = GPUBENCH_PYTHON;
constexpr const char* kQuickly = " --max-time 10ms";

class Python : public Lab {
 protected:
  Python() { Configure(fmt::format("environments.default = '{}'", kSystemPython)); }

  // Makes a suite whose kernel "k" has these keys, and whose ops.py has this code.
  void Write(const std::string& keys, const std::string& code) {
    WriteFile(work() / "gpubench.toml",
              "[kernel.k]\nkind = 'python'\nframework = 'numpy'\nthreshold = '9000%'\n" + keys);
    WriteFile(work() / "ops.py", "import numpy as np\n" + code);
  }

  // "status: message" by variant, with any warning that it is unchecked.
  std::map<std::string, std::string> Outcomes(const std::string& flags = "--check-only");
};

// With the real PyTorch, Triton and JAX.
class PythonFrameworks : public Python {
 protected:
  void SetUp() override {
    const std::filesystem::path environment = InstallPrefix() / "python";
    if (!exists(environment)) GTEST_SKIP() << "tests/frameworks.sh has not been run.";
    Configure(fmt::format("environments.default = '{}'", environment.string()));
    Use("frameworks");
    Start();
  }
};

inline std::map<std::string, std::string> Python::Outcomes(const std::string& flags) {
  std::map<std::string, std::string> outcomes;
  const v1::GetRunResponse run = Results("run " + flags);
  for (const v1::CaseResult& result : run.results()) {
    const std::string text = result.message() + Warnings(result, v1::Warning::KIND_UNCHECKED);
    outcomes[result.variant() + result.tuning()] =
        Word(result.status()) + (text.empty() ? "" : ": " + text);
  }
  return outcomes;
}

}  // namespace gpubench::e2e
