#include "sandbox/native/testimony.hpp"

#include <gmock/gmock.h>

namespace verigate::sandbox {
namespace {

using init::Report;
using Said = Report::Kind;
using Fate = ServiceOutcome::Fate;
using Kind = Outcome::Kind;

Outcome outcome_of(const std::vector<Report>& reports) {
  Testimony testimony({.services = {{}}});
  for (const Report& report : reports) testimony.add(report);
  return testimony.outcome();
}

TEST(Testimony, ACommandSucceedsOnlyIfItEndedWellAndAllIsSweptAndServed) {
  const std::vector<Report> good = {
      {Said::kServiceStarted}, {Said::kStarted}, {Said::kEnded}, {Said::kSwept}};
  EXPECT_TRUE(outcome_of(good).succeeded());
  for (std::ptrdiff_t at = 1; at < std::ssize(good); ++at) {
    std::vector<Report> reports = good;
    reports.erase(reports.begin() + at);
    EXPECT_FALSE(outcome_of(reports).succeeded()) << at;
    for (const Said fault : {Said::kServiceEnded, Said::kServiceNeverReady, Said::kServicePortTaken,
                             Said::kOverLimit, Said::kSetupFailed, Said::kNotStarted}) {
      reports = good;
      reports.insert(reports.begin() + at, {fault});
      EXPECT_FALSE(outcome_of(reports).succeeded()) << at;
    }
  }
}

TEST(Testimony, ATakenPortExplainsOnlyAServiceThatWasStarting) {
  const Report taken = {.kind = Said::kPortTaken, .detail = "5432"};
  const Outcome early =
      outcome_of({{Said::kServiceStarted}, taken, {Said::kServiceEnded}, {Said::kSwept}});
  EXPECT_EQ(early.kind, Kind::kServiceFailed);
  EXPECT_EQ(early.services.at(0).fate, Fate::kPortTaken);
  EXPECT_EQ(early.services.at(0).detail, "5432");
  const Outcome late = outcome_of(
      {{Said::kServiceStarted}, {Said::kStarted}, taken, {Said::kServiceEnded}, {Said::kSwept}});
  EXPECT_EQ(late.services.at(0).fate, Fate::kEndedEarly);
}

TEST(Testimony, AFailureOutlastsTheKillThatFollows) {
  EXPECT_EQ(outcome_of({{Said::kServiceStarted},
                        {Said::kServiceNeverReady},
                        {Said::kServiceKilled},
                        {Said::kSwept}})
                .services.at(0)
                .fate,
            Fate::kNeverReady);
}

}  // namespace
}  // namespace verigate::sandbox
