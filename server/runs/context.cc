#include "server/runs/context.h"

#include "proto/common/error.h"
#include "server/execution/toolkits.h"
#include "server/ingest/upload.h"
#include "storage/files.h"

namespace gpubench::runs {

Context::Context(const Options& options)
    : data(options.data),
      limits(options.limits),
      retention(options.retention),
      environments(options.environments),
      is_private(options.is_private),
      scratch(data / "scratch"),
      db(data / kDatabaseFile),
      files(db),
      read_file([this](const std::string& digest) {
        std::optional<std::string> content = storage::FindFile(db, digest);
        if (!content)
          throw Error(Code::kInternal, "The content {} is gone. Submit the run again.", digest);
        return std::move(*content);
      }),
      catalog(StoreFolder(db, options.catalog)),
      pool({options.worker, scratch.path(), options.sandbox, PythonsOf(environments)},
           limits.foreign_wait, options.slurm),
      builds(pool, options.data / "builds", read_file, options.build_jobs),
      trees(options.data / "trees") {}

}  // namespace gpubench::runs
