// Giving a run the sources of git revisions.
#pragma once

#include <string>

#include "client/checkout/past_suite.h"
#include "client/commands/subcommand.h"
#include "client/rpc/connection.h"

namespace gpubench::client {

// Which suite is meant, and whose file describes it at a revision.
struct SuiteChoice {
  // The value of -s.
  std::string where;
  // The value of --at; empty for the working tree.
  std::string revision = {};
  WhoseSuite whose = WhoseSuite::kItsOwnIfAny;
};

// --at and --same-suite.
Flag AtFlag(SuiteChoice& choice);
Flag SameSuiteFlag(SuiteChoice& choice);

// Throws an Error with kInvalidArgument for the catalog, and says that `user` needs a suite.
Suite RequireSuite(const std::string& where, const std::string& user);

// As AddSources(), but with the files of a revision. The run gets that commit, and no branch.
void AddSourcesAt(Connection& daemon, const SuiteChoice& choice, const std::string& revision,
                  v1::RunSpec& spec);

// Gives `against` the sources of the revision that it names. `other` is the commit of the run's own
// sources; empty for the working tree.
void AddBaselineSources(Connection& daemon, const SuiteChoice& choice, const std::string& other,
                        v1::Against& against);

}  // namespace gpubench::client
