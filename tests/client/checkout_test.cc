#include "client/checkout/files.h"
#include "client/checkout/suite.h"
#include "proto/file.h"
#include "proto/process.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Checkout : public testing::Test {
 protected:
  Checkout() {
    ::setenv("GIT_CONFIG_GLOBAL", "/dev/null", 1);
    ::setenv("GPUBENCH_HOME", Path("kernels/state").c_str(), 1);
  }

  fs::path Path(const std::string& path) const { return scratch_.path() / path; }

  void Touch(const std::vector<std::string>& paths) const {
    for (const std::string& path : paths) WriteFile(Path(path), "x");
  }

  std::string Git(const std::string& folder, std::vector<std::string> arguments) const {
    fs::create_directories(Path(folder));
    arguments.insert(arguments.begin(), {"git", "-c", "user.name=t", "-c", "user.email=t@t", "-c",
                                         "protocol.file.allow=always"});
    const Captured git = Capture({.argv = arguments, .directory = Path(folder)});
    EXPECT_TRUE(git.exit.ok()) << git.err;
    return git.out;
  }

  void CommitAll(const std::string& folder) const {
    Git(folder, {"init", "-b", "main"});
    Git(folder, {"add", "."});
    Git(folder, {"commit", "-m", "all"});
  }

  Suite SuiteIn(const std::string& folder, const std::string& toml = "") const {
    WriteFile(Path(folder) / "gpubench.toml", toml);
    return FindSuite(Path(folder)).value();
  }

 private:
  TempDir scratch_;
};

TEST_F(Checkout, DefaultFilesAreAllThatGitDoesNotIgnore) {
  Touch({"lib/inner.h", "kernels/a b\n\"é.cu", "kernels/deleted.cu", "kernels/.hidden/h.h"});
  WriteFile(Path("lib/.gitignore"), "*.tmp\n");
  CommitAll("lib");
  WriteFile(Path("kernels/.gitignore"), "*.o\n*.toml\n");
  CommitAll("kernels");
  Git("kernels", {"submodule", "add", Path("lib"), "third/lib"});
  Touch({"kernels/untracked.cu", "kernels/a.o", "kernels/third/lib/new.h", "kernels/state/token",
         "kernels/third/lib/x.tmp"});
  fs::remove(Path("kernels/deleted.cu"));
  fs::create_symlink(Path("lib/inner.h"), Path("kernels/link.h"));
  fs::create_symlink("nowhere", Path("kernels/broken.h"));
  fs::create_symlink(".", Path("kernels/loop"));

  EXPECT_THAT(ListFiles(SuiteIn("kernels")),
              ElementsAre(".gitignore", ".gitmodules", ".hidden/h.h", "a b\n\"é.cu",
                          "gpubench.toml", "link.h", "third/lib/.gitignore", "third/lib/inner.h",
                          "third/lib/new.h", "untracked.cu"));
}

TEST_F(Checkout, OutsideGitAllButHiddenFoldersIsSent) {
  Touch({"plain/a.cu", "plain/.env.h", "plain/.cache/x", "plain/src/b.cu"});
  const Suite suite = SuiteIn("plain");
  EXPECT_THAT(ListFiles(suite), ElementsAre(".env.h", "a.cu", "gpubench.toml", "src/b.cu"));
  EXPECT_EQ(suite.project, "plain");
  EXPECT_FALSE(GitContextOf(suite));
}

TEST_F(Checkout, AnIgnoredSuiteIsSentButNeverPassesForItsCommit) {
  WriteFile(Path("repo/.gitignore"), "scratch/\n");
  CommitAll("repo");
  Touch({"repo/scratch/try/a.cu"});
  EXPECT_THAT(ListFiles(SuiteIn("repo/scratch/try")), ElementsAre("a.cu", "gpubench.toml"));
  const Suite from_top = SuiteIn("repo/scratch/try", "root = '../..'");
  EXPECT_THAT(ListFiles(from_top),
              ElementsAre(".gitignore", "scratch/try/a.cu", "scratch/try/gpubench.toml"));
  EXPECT_TRUE(GitContextOf(from_top).value().dirty());
}

TEST_F(Checkout, ClonesAndWorktreesShareAProject) {
  SuiteIn("kernels/bench/gemm");
  CommitAll("kernels");
  Git("", {"clone", "kernels", "copy"});
  Git("kernels", {"worktree", "add", Path("tree")});
  for (const std::string top : {"kernels", "copy", "tree"}) {
    EXPECT_EQ(SuiteIn(top + "/bench/gemm").project, "kernels/bench/gemm") << top;
  }
  Git("copy", {"remote", "set-url", "origin", "git@example.invalid:fast.git"});
  EXPECT_EQ(SuiteIn("copy").project, "fast");
  EXPECT_EQ(SuiteIn("copy", "project = 'mine'").project, "mine");
}

TEST_F(Checkout, OnlyChangesUnderTheRootMakeARunDirty) {
  const Suite suite = SuiteIn("repo/bench");
  Git("repo", {"init", "-b", "main"});
  EXPECT_EQ(GitContextOf(suite).value().ShortDebugString(), R"(branch: "main" dirty: true)");
  CommitAll("repo");
  Touch({"repo/notes.txt"});
  EXPECT_FALSE(GitContextOf(suite).value().dirty());

  Git("repo", {"checkout", "--detach"});
  Touch({"repo/bench/new.cu"});
  const v1::GitContext context = GitContextOf(suite).value();
  EXPECT_EQ(context.commit() + "\n", Git("repo", {"rev-parse", "HEAD"}));
  EXPECT_EQ(context.branch(), "");
  EXPECT_TRUE(context.dirty());
}

TEST_F(Checkout, GlobsMatchNameByName) {
  Touch({"s/a.cu", "s/.b.cu", "s/x/c.cu", "s/x/y/d.cu", "s/x/y/e.h", "s/x/.z/f.cu", "other/g.h"});
  fs::create_symlink("../other", Path("s/link"));
  const auto matches = [&](const std::string& glob) {
    std::vector<std::string> files = ListFiles(SuiteIn("s", "files = ['" + glob + "']"));
    EXPECT_EQ(std::erase(files, "gpubench.toml"), 1);
    return files;
  };
  EXPECT_THAT(matches("*.cu"), ElementsAre("a.cu"));
  EXPECT_THAT(matches("**/*.cu"), ElementsAre("a.cu", "x/c.cu", "x/y/d.cu"));
  EXPECT_THAT(matches("./x/**"), ElementsAre("x/c.cu", "x/y/d.cu", "x/y/e.h"));
  EXPECT_THAT(matches("x/y/"), ElementsAre("x/y/d.cu", "x/y/e.h"));
  EXPECT_THAT(matches("?/**/[e-z].*"), ElementsAre("x/y/e.h"));
  EXPECT_THAT(matches("x/.z/*"), ElementsAre("x/.z/f.cu"));
  EXPECT_THAT(matches("link/**"), ElementsAre("link/g.h"));
}

TEST_F(Checkout, MistakesInTheSuiteGetFileAndLine) {
  const auto error = [&](const std::string& toml) {
    return ErrorOf([&] { ListFiles(SuiteIn("s", toml)); });
  };
  EXPECT_EQ(error("\xEF\xBB\xBFproject = 'p'\r\nfiles = []\r\n"), "(no error)");
  EXPECT_THAT(error("\n\nproject = "), HasSubstr("s/gpubench.toml:3: "));
  EXPECT_THAT(error("project = 3"), HasSubstr("toml:1: project: expected some text"));
  EXPECT_THAT(error("files = 'a'"), HasSubstr("toml:1: files: expected a list"));
  EXPECT_THAT(error("files = [\n'*.cu']"), HasSubstr(R"(toml:2: files: "*.cu" matches no file)"));
  EXPECT_THAT(error("files = ['../a']"), HasSubstr("leads outside the suite's root"));
  Touch({"s/below/a"});
  EXPECT_THAT(error("root = 'below'"), HasSubstr("not a folder that holds the suite"));
  EXPECT_THAT(ErrorOf([&] { FindSuite(Path("s/below")); }), HasSubstr("There is no "));
}

TEST_F(Checkout, ASuitePastALimitIsRefusedWithItsLargestFiles) {
  Touch({"s/a.cu"});
  WriteFile(Path("s/weights.bin"), std::string(2048, 'w'));
  const Suite suite = SuiteIn("s");
  EXPECT_EQ(ListFiles(suite, {.files = 3, .file_bytes = 2048, .total_bytes = 2049}).size(), 3);
  for (const UploadLimits& limits :
       {UploadLimits{.files = 2}, {.file_bytes = 2047}, {.total_bytes = 2048}}) {
    EXPECT_THAT(ErrorOf([&] { ListFiles(suite, limits); }),
                AllOf(HasSubstr("largest files are weights.bin (2 KiB)"), HasSubstr("files = [")));
  }
}

}  // namespace
}  // namespace gpubench::client
