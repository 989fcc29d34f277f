#include "client/checkout/files.h"
#include "client/checkout/past_suite.h"
#include "client/checkout/revision.h"
#include "client/checkout/suite.h"
#include "client/format/text.h"
#include "proto/common/file.h"
#include "proto/common/process.h"
#include "tests/support.h"

namespace gpubench::client {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Pair;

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

  // Gives the commit.
  std::string CommitAll(const std::string& folder) const {
    Git(folder, {"init", "-b", "main"});
    Git(folder, {"add", "."});
    Git(folder, {"commit", "--allow-empty", "-m", "all"});
    const std::string line = Git(folder, {"rev-parse", "HEAD"});
    return line.substr(0, line.size() - 1);
  }

  // The contents that would be sent, without the toml file.
  static std::map<std::string, std::string> FilesAt(const Suite& now, const std::string& ref) {
    const PastSuite past(now, ref);
    const Suite& suite = past.suite();
    std::map<std::string, std::string> files;
    for (const std::string& path : ListFiles(suite)) files[path] = ReadFile(suite.root / path);
    EXPECT_EQ(files.erase(suite.file), 1);
    return files;
  }

  // Runs the command that is the last line of `message`, as a user would.
  void FollowAdvice(const std::string& folder, const std::string& message) const {
    const std::string command = message.substr(message.rfind('\n') + 1);
    ASSERT_THAT(command, testing::StartsWith("  git "));
    const Captured shell = Capture({.argv = {"sh", "-c", command}, .directory = Path(folder)});
    EXPECT_TRUE(shell.exit.ok()) << command << shell.err;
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
  EXPECT_EQ(TextOf(GitContextOf(suite).value()), R"(branch: "main" dirty: true)");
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
  EXPECT_THAT(error(Replace(std::string(200'000, '.'), ".", "a.") + "a = 1"),
              HasSubstr("dots at most"));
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

TEST_F(Checkout, AncestorsAreNearestFirstAndSayWhenTheyEndEarly) {
  const Suite suite = SuiteIn("repo");
  const std::string first = CommitAll("repo");
  const std::string second = CommitAll("repo");
  CommitAll("repo");
  EXPECT_THAT(GitContextOf(suite)->ancestors(), ElementsAre(second, first));
  EXPECT_FALSE(GitContextOf(suite)->shallow());
  Git("", {"clone", "--depth=2", "file://" + Path("repo").string(), "clone"});
  EXPECT_THAT(GitContextOf(SuiteIn("clone"))->ancestors(), ElementsAre(second));
  EXPECT_TRUE(GitContextOf(SuiteIn("clone"))->shallow());
}

TEST_F(Checkout, ARevisionHasItsOwnFilesAndKeysAndTheRepositoryIsLeftAlone) {
  Touch({"repo/b[1]/a b\n.cu", "repo/b[1]/.hidden/h.h", "repo/b[1]/gone.cu", "repo/outside.h"});
  WriteFile(Path("repo/.gitattributes"), "*.txt eol=crlf\n*.cu export-ignore\n");
  WriteFile(Path("repo/b[1]/list.txt"), "1\n");
  SuiteIn("repo/b[1]");
  CommitAll("repo");
  SuiteIn("repo/b[1]", "root = '..'\nfiles = ['*.h', '*/g*.cu']");
  CommitAll("repo");
  fs::remove(Path("repo/b[1]/gone.cu"));
  WriteFile(Path("repo/outside.h"), "staged");
  Git("repo", {"add", "."});
  Touch({"repo/new.h"});
  const Suite now = SuiteIn("repo/b[1]", "root = '..'\nfiles = ['*.h']");
  const std::string index = ReadFile(Path("repo/.git/index"));

  EXPECT_THAT(FilesAt(now, "git:HEAD"),
              ElementsAre(Pair("b[1]/gone.cu", "x"), Pair("outside.h", "x")));
  EXPECT_THAT(FilesAt(now, "git:HEAD~1"),
              ElementsAre(Pair(".hidden/h.h", "x"), Pair("a b\n.cu", "x"), Pair("gone.cu", "x"),
                          Pair("list.txt", "1\r\n")));
  EXPECT_EQ(ReadFile(Path("repo/.git/index")), index);
  EXPECT_EQ(ReadFile(Path("repo/outside.h")), "staged");
}

TEST_F(Checkout, LinksIntoTheRepositoryLeadToTheRevisionsFiles) {
  Touch({"repo/lib/a.h", "repo/lib/deep/b.h", "elsewhere/c.h"});
  const Suite now = SuiteIn("repo/bench", "files = ['*.h', 'include/*.h']");
  fs::create_symlink("repo", Path("other_way"));
  fs::create_symlink("../lib/a.h", Path("repo/bench/relative.h"));
  fs::create_symlink(Path("other_way/lib/a.h"), Path("repo/bench/absolute.h"));
  fs::create_symlink("../../elsewhere/c.h", Path("repo/bench/outside.h"));
  fs::create_symlink("lib/deep", Path("repo/hop"));
  fs::create_symlink("../hop", Path("repo/bench/include"));
  fs::create_symlink("loop.h/more", Path("repo/bench/loop.h"));
  CommitAll("repo");
  for (const char* path :
       {"repo/lib/a.h", "repo/lib/deep/b.h", "elsewhere/c.h", "repo/lib/deep/new.h"}) {
    WriteFile(Path(path), "today");
  }
  EXPECT_THAT(FilesAt(now, "git:HEAD"),
              ElementsAre(Pair("absolute.h", "x"), Pair("include/b.h", "x"),
                          Pair("outside.h", "today"), Pair("relative.h", "x")));
}

TEST_F(Checkout, ARevisionBorrowsOnlyTheIgnoredFilesThatItNames) {
  WriteFile(Path("repo/.gitignore"), "made/\n");
  SuiteIn("repo", "files = ['**/*.h']");
  CommitAll("repo");
  Touch({"repo/made/config.h", "repo/made/data.bin", "repo/untracked.h"});
  const Suite now = SuiteIn("repo", "files = ['**/*.h', 'made']");
  EXPECT_THAT(FilesAt(now, "git:HEAD"), ElementsAre(Pair("made/config.h", "x")));
  EXPECT_THAT(PastSuite(now, "git:HEAD").ignored(), ElementsAre("made/config.h"));
}

TEST_F(Checkout, SubmodulesComeAtTheirCommitOfTheTimeEvenOnceRemoved) {
  Touch({"inner/i.h", "lib/l.h"});
  CommitAll("inner");
  CommitAll("lib");
  Git("lib", {"submodule", "add", Path("inner"), "inner"});
  CommitAll("lib");
  Touch({"repo/k.h"});
  const Suite now = SuiteIn("repo", "files = ['**/*.h']");
  CommitAll("repo");
  Git("repo", {"submodule", "add", "--name", "other.name", Path("lib"), "third/lib"});
  Git("repo", {"submodule", "update", "--init", "--recursive"});
  const std::string then = "git:" + CommitAll("repo");
  WriteFile(Path("repo/third/lib/l.h"), "today");
  CommitAll("repo/third/lib");
  CommitAll("repo");
  const auto old_files =
      ElementsAre(Pair("k.h", "x"), Pair("third/lib/inner/i.h", "x"), Pair("third/lib/l.h", "x"));
  EXPECT_THAT(FilesAt(now, then), old_files);

  Git("", {"clone", "repo", "bare_of_them"});
  const Suite clone = FindSuite(Path("bare_of_them")).value();
  EXPECT_THAT(FilesAt(clone, then), ElementsAre(Pair("k.h", "x")));
  Git("bare_of_them", {"rm", "third/lib"});
  EXPECT_THAT(ErrorOf([&] { FilesAt(clone, then); }),
              HasSubstr("at third/lib, which this clone has never fetched"));

  Git("repo", {"rm", "-f", "third/lib"});
  CommitAll("repo");
  EXPECT_THAT(FilesAt(now, then), old_files);
}

TEST_F(Checkout, AShallowSubmoduleGetsTheCommandThatMendsIt) {
  Touch({"lib/l.h"});
  CommitAll("lib");
  SuiteIn("repo", "files = ['the lib']");
  CommitAll("repo");
  Git("repo", {"submodule", "add", "file://" + Path("lib").string(), "the lib"});
  CommitAll("repo");
  WriteFile(Path("lib/l.h"), "today");
  CommitAll("lib");
  Git("repo/the lib", {"pull"});
  CommitAll("repo");
  Git("", {"clone", "--recurse-submodules", "--shallow-submodules", "repo", "clone"});
  const Suite now = FindSuite(Path("clone")).value();
  FollowAdvice("clone", ErrorOf([&] { FilesAt(now, "git:HEAD^"); }));
  EXPECT_THAT(FilesAt(now, "git:HEAD^"), ElementsAre(Pair("the lib/l.h", "x")));
}

TEST_F(Checkout, AShallowCloneGetsTheCommandThatMendsIt) {
  const std::string first = CommitAll("repo");
  const std::string fork = CommitAll("repo");
  Touch({"repo/on_main"});
  const std::string tip = CommitAll("repo");
  Git("repo", {"branch", "it's;$odd"});
  Git("repo", {"checkout", "-b", "topic", fork});
  CommitAll("repo");
  const std::map<std::string, std::string> commits = {{"merge-base:main", fork},
                                                      {"merge-base:origin/main", fork},
                                                      {"git:main", tip},
                                                      {"git:main~2", first},
                                                      {"git:HEAD^", fork},
                                                      {"git:" + first, first},
                                                      {"git:" + first.substr(0, 8), first},
                                                      {"git:it's;$odd", tip}};
  for (const auto& [ref, commit] : commits) {
    fs::remove_all(Path("clone"));
    Git("", {"clone", "--depth=1", "file://" + Path("repo").string(), "clone"});
    FollowAdvice("clone", ErrorOf([&] { ResolveRevision(Path("clone"), ref); }));
    EXPECT_EQ(ResolveRevision(Path("clone"), ref), commit) << ref;
  }
}

TEST_F(Checkout, ARevisionMayLackTheSuiteButMustExistAndBeSound) {
  const Suite now = SuiteIn("repo/bench");
  const auto error = [&](const std::string& ref) { return ErrorOf([&] { PastSuite(now, ref); }); };
  EXPECT_THAT(error("git:HEAD"), HasSubstr("is in no repository"));
  Git("repo", {"init", "-b", "main"});
  EXPECT_THAT(error("git:HEAD"), HasSubstr("no commit yet"));
  Git("repo", {"commit", "--allow-empty", "-m", "before the suite"});
  EXPECT_THAT(PastSuite(now, "git:HEAD").borrowed(), testing::Contains(now.file));
  for (const std::string name : {"mian", "HEAD~9", "--all", "^main", "HEAD..main", "HEAD:"}) {
    EXPECT_THAT(error("git:" + name), HasSubstr("has no revision " + name));
  }
  EXPECT_THAT(error("merge-base:"), EndsWith("as in merge-base:main."));

  WriteFile(Path("repo/bench/gpubench.toml"), "\nfiles = ['none']");
  const std::string commit = CommitAll("repo");
  EXPECT_THAT(error("git:HEAD"),
              testing::StartsWith(
                  "At git:HEAD (" + commit.substr(0, 8) +
                  R"(): bench/gpubench.toml:2: files: "none" matches no file under bench.)"));
}

}  // namespace
}  // namespace gpubench::client
