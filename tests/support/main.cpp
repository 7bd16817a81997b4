// If VERIGATE_TEST_SKIPS names a file, a test that skips fails, unless the file has a line for it.

#include <fnmatch.h>

#include <cstdlib>
#include <fstream>

#include <gmock/gmock.h>

namespace {

class UnlistedSkipsFail : public testing::EmptyTestEventListener {
 public:
  explicit UnlistedSkipsFail(const char* list) : list_(list) {}

  void OnTestEnd(const testing::TestInfo& test) override {
    const testing::TestResult& result = *test.result();
    if (!result.Skipped()) return;
    const std::string skip = std::string(test.test_suite_name()) + "." + test.name() + ": " +
                             result.GetTestPartResult(result.total_part_count() - 1).message();
    std::ifstream list(list_);
    for (std::string line; std::getline(list, line);) {
      if (fnmatch(line.c_str(), skip.c_str(), 0) == 0) return;
    }
    ADD_FAILURE() << list_ << " does not allow this skip:\n" << skip;
  }

 private:
  std::string list_;
};

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (const char* list = std::getenv("VERIGATE_TEST_SKIPS"))
    testing::UnitTest::GetInstance()->listeners().Append(new UnlistedSkipsFail(list));
  return RUN_ALL_TESTS();
}
