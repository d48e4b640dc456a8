// With a script in place of compute-sanitizer, which needs a GPU.
#include "check/sanitizer.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "support/errors.hpp"

namespace dotbench::bench {
namespace {

namespace fs = std::filesystem;
using Names = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

class Sanitizer : public testing::Test {
 protected:
  void SetUp() override {
    fs::create_directories(folder_);
    setenv("PATH", (folder_.string() + ":" + path_).c_str(), 1);
  }
  void TearDown() override {
    setenv("PATH", path_.c_str(), 1);
    fs::remove_all(folder_);
  }

  // `cases` are shell patterns for "TOOL ARGUMENTS". Where none matches, the run is clean.
  Names problems(const std::string& cases, const Names& variants) {
    std::ofstream(folder_ / "compute-sanitizer")
        << "#!/bin/sh\nsay() { echo \"========= $1\"; }\nsay COMPUTE-SANITIZER\n"
        << "case \"$2 $*\" in\n"
        << cases << "\n"
        << "racecheck*) say 'RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)';;\n"
        << "*) say 'ERROR SUMMARY: 0 errors';;\nesac\n";
    fs::permissions(folder_ / "compute-sanitizer", fs::perms::owner_all);
    Names found;
    const auto command_for = [&](const Names& group) {
      ++starts_;
      return group;
    };
    sanitize(find_sanitizer(), variants, command_for, [&](const SanitizerReport& report) {
      ++reports_;
      if (!report.problem.empty())
        found.push_back(report.variant + " " + report.tool + ": " + report.problem);
    });
    return found;
  }

  int starts_ = 0;
  int reports_ = 0;

 private:
  fs::path folder_ = fs::temp_directory_path() / ("dotbench-sanitizer-" + std::to_string(getpid()));
  std::string path_ = std::getenv("PATH");
};

TEST_F(Sanitizer, StartsOnceForEachToolWhenAllIsWell) {
  EXPECT_THAT(problems("", {"a", "b", "c"}), IsEmpty());
  EXPECT_EQ(starts_, 4);
  EXPECT_EQ(reports_, 12);
}

TEST_F(Sanitizer, BlamesOnlyTheVariantAtFaultAndCountsWarnings) {
  const char* cases = R"(
    memcheck*strays*) say 'Invalid __global__ read of size 4 bytes'; say '    at dot+0x70 in my.cu:9'
      say 'ERROR SUMMARY: 12 errors';;
    racecheck*races*) say 'Warning: Race reported between Read access at my.cu:5'
      say 'RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)';;)";
  EXPECT_THAT(
      problems(cases, {"first", "races", "third", "strays", "fifth"}),
      ElementsAre("strays memcheck: Invalid __global__ read of size 4 bytes",
                  "races racecheck: Warning: Race reported between Read access at my.cu:5"));
}

TEST_F(Sanitizer, AWrongAnswerUnderItIsAFindingToo) {
  EXPECT_THAT(problems("initcheck*) say 'ERROR SUMMARY: 0 errors'; exit 1;;", {"a"}),
              ElementsAre(HasSubstr("status 1")));
}

TEST_F(Sanitizer, ThatCannotWorkIsNeitherAPassNorTheKernelsFault) {
  const char* unsupported = "*) say 'Error: Device not supported.'; say 'ERROR SUMMARY: 1 error';;";
  EXPECT_THAT([&] { problems(unsupported, {"a"}); },
              ThrowsMessage<UsageError>(HasSubstr("Device not supported")));
  EXPECT_THROW(problems("*) echo unknown option;;", {"a"}), UsageError);
}

}  // namespace
}  // namespace dotbench::bench
