#include "runner/commands/sync.hpp"

#include <random>
#include <thread>

#include <re2/re2.h>

#include "receipts/text.hpp"
#include "runner/commands/commands.hpp"
#include "runner/git/notes.hpp"

namespace verigate::runner {
namespace {

/// Each round that is lost was won by another clone, so this is how many can sync at once.
constexpr int kMostRounds = 100;
constexpr int kMostLockedRounds = 5;

/// The push of another clone holds the ref for a moment before it shows.
bool tells_of_a_lock(const std::string& complaint) {
  static const RE2 kLock(R"(cannot lock ref|failed to (?:lock|update ref)|\.lock\b)");
  return RE2::PartialMatch(complaint, kLock);
}

/// Keeps clones that collided from doing so again.
void pause_at_random(int round) {
  std::random_device source;
  std::this_thread::sleep_for(std::chrono::milliseconds(
      std::uniform_int_distribution(0, 50 * std::min(round, 20))(source)));
}

/// `theirs` is what the remote had when it was last asked.
void send(const git::Location& location, git::Reader& reader, const git::Remote& remote,
          std::optional<std::string> theirs, git::NotesMerge merge, Synced& synced) {
  for (int round = 1, locked = 0; merge.to_send; ++round) {
    const auto complaint = remote.push_notes(*merge.to_send);
    if (!complaint) {
      synced.sent = true;
      return;
    }
    pause_at_random(round);
    const auto before = std::exchange(theirs, remote.fetch_notes());
    locked = theirs == before ? locked + 1 : 0;
    if (round == kMostRounds || locked == kMostLockedRounds ||
        (theirs == before && !tells_of_a_lock(*complaint)))
      throw Failure(
          ExitCode::kGateFailed,
          "cannot push the receipts to " + remote.title() + ": " + *complaint,
          std::string("They are kept here. Sync again once you may push ") + git::kNotesRef + ".");
    merge = merge_notes(location, reader, theirs);
    synced.gained = synced.gained || merge.gained;
  }
}

}  // namespace

Synced sync_notes(const git::Location& location, git::Reader& reader, const git::Remote& remote) {
  auto theirs = remote.fetch_notes();
  git::NotesMerge merge = merge_notes(location, reader, theirs);
  Synced synced = {.gained = merge.gained};
  const std::vector<git::Remote> destinations = remote.destinations();
  // A push URL may be made up, to keep its owner from pushing.
  if (!merge.to_send && destinations.size() == 1) return synced;
  std::exception_ptr failure;
  for (const git::Remote& destination : destinations) {
    try {
      if (destination != remote) {
        theirs = destination.fetch_notes();
        merge = merge_notes(location, reader, theirs);
        synced.gained = synced.gained || merge.gained;
      }
      send(location, reader, destination, theirs, merge, synced);
    } catch (const Failure&) {
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
  return synced;
}

Answer sync(const Selection& selection, const std::optional<std::string>& remote_name,
            const Environment& env) {
  const auto location = git::discover_objects(start_folder(selection), env);
  if (!location)
    throw Failure(ExitCode::kRefused, "there is no git repository here", "Name one with -C.");
  const auto reader = git::open_objects(*location, env);
  const git::Remote remote(*location, *reader, remote_name, git::Remote::Caller::kPerson, env);
  const auto [gained, sent] = sync_notes(*location, *reader, remote);
  return {receipts::join({"Synced with ", remote.title(), ": ",
                          gained ? "fetched new receipts" : "nothing new to fetch", ", ",
                          sent ? "sent new receipts" : "nothing new to send", ".\n"},
                         "")};
}

}  // namespace verigate::runner
