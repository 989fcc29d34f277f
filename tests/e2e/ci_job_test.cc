// Commit, branch and pull request, as a run gets them under GitHub Actions and GitLab CI.
#include "tests/e2e/posts.h"

namespace gpubench::e2e {
namespace {

using testing::ElementsAre;

class CiJob : public Posts {
 protected:
  // "commit branch pull_request" of a run that is posted in this environment.
  std::string Origin(const Words& environment, const std::string& flags = "") {
    SetClientEnvironment(environment);
    const v1::GitContext git = Results(Post({"a,1,ms"}) + flags).run().git();
    EXPECT_FALSE(git.dirty());
    return fmt::format("{} {} {}", git.commit(), git.branch(), git.pull_request());
  }

  static Words GitHub(const std::string& commit, const std::string& ref,
                      const std::string& head = "") {
    return {"GITHUB_ACTIONS=true", "GITHUB_REPOSITORY=team/kernels", "GITHUB_SHA=" + commit,
            "GITHUB_REF=" + ref, "GITHUB_HEAD_REF=" + head};
  }
};

TEST_F(CiJob, ADetachedHeadGetsTheJobsBranchOnlyAtTheJobsCommit) {
  const std::string old = Commit();
  const std::string head = Commit();
  Git({"checkout", "--detach"});
  EXPECT_EQ(Origin(GitHub(head, "refs/heads/release/2")), head + " release/2 0");
  EXPECT_EQ(Origin(GitHub(head, "refs/tags/v1")), head + "  0");
  EXPECT_EQ(Origin(GitHub(old, "refs/heads/main")), head + "  0");
  EXPECT_EQ(Origin(GitHub(head, "refs/pull/12/merge", "topic")), head + " topic 12");
  EXPECT_EQ(Origin({"GITLAB_CI=true", "CI_COMMIT_SHA=" + head, "CI_COMMIT_BRANCH=main"}),
            head + " main 0");
  EXPECT_EQ(Origin({"GITLAB_CI=true", "CI_COMMIT_SHA=" + head, "CI_MERGE_REQUEST_IID=7",
                    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME=topic"}),
            head + " topic 7");
  EXPECT_EQ(Origin(GitHub(head, "refs/pull/12/merge", "topic"),
                   " --commit HEAD~ --branch b --pull-request 0"),
            old + " b 0");
}

TEST_F(CiJob, WithoutACheckoutTheJobSaysAll) {
  WriteFile(folder() / "event.json", R"({"action": "opened", "number": 31})");
  Words job = GitHub("abcd1234", "refs/heads/main", "topic");
  job.push_back("GITHUB_EVENT_PATH=" + (folder() / "event.json").string());
  EXPECT_EQ(Origin(job), "abcd1234 topic 31");
  EXPECT_EQ(Results("show").run().project(), "kernels");
}

TEST_F(CiJob, AForksMainNeverBecomesTheBaseline) {
  const std::string base = Commit();
  SetClientEnvironment(GitHub(base, "refs/heads/main"));
  Do(Post({"a,1,ms"}));
  Git({"checkout", "--detach"});
  for (int push = 0; push < 2; ++push) {
    SetClientEnvironment(GitHub(Commit(), "refs/pull/3/merge", "main"));
    EXPECT_EQ(Client(Post({"a,2,ms"}) + " --against branch:main --gate").exit.code, 1);
  }
}

TEST_F(CiJob, ACloneOfDepthOneStillFindsItsParentsRun) {
  const std::string parent = Commit();
  Do(Post({"a,1,ms"}) + " --project p");
  Commit();
  Do(Post({"a,9,ms"}) + " --project p");
  Git({"checkout", "-f", "-b", "topic", parent});
  Git({"commit", "--allow-empty", "--message=Topic"});
  std::filesystem::rename(work(), folder() / "origin");
  std::filesystem::create_directory(work());
  Git({"clone", "--depth=1", "file://" + (folder() / "origin").string(), "."});
  EXPECT_THAT(Verdicts(Diff(Post({"a,9,ms"}) + " --project p --against branch:main")),
              ElementsAre("a regressed"));
}

TEST_F(CiJob, ARunOfASuiteGetsThemToo) {
  Use("sum");
  const std::string head = Commit();
  Git({"checkout", "--detach"});
  SetClientEnvironment(GitHub(head, "refs/pull/5/merge", "topic"));
  const v1::GitContext git = Results("run --build-only --max-shapes 1").run().git();
  EXPECT_EQ(git.branch(), "topic");
  EXPECT_EQ(git.pull_request(), 5);
}

}  // namespace
}  // namespace gpubench::e2e
