// Receipts in git notes, one to a line, so that git's cat_sort_uniq strategy can merge them too.

#pragma once

#include <vector>

#include "receipts/verification.hpp"
#include "runner/git/revision.hpp"

namespace verigate::runner::git {

/// The lines of all the notes, without repeats. Of more than 256, those of the latest runs stay, so
/// that every clone keeps the same ones; a line that is no receipt goes first.
std::vector<std::string> merged_lines(const std::vector<std::string>& notes);

/// Also attaches it to the commit's tree, by which an amended or squashed commit finds it.
void attach_receipt(const Revision& revision, const receipts::Envelope& envelope);

/// Those in the notes of the objects, which need not be in the repository themselves.
std::vector<receipts::Evidence> attached_receipts(Reader& reader,
                                                  const std::vector<std::string>& objects);
std::vector<receipts::Evidence> attached_receipts(const Revision& revision);

struct NotesMerge {
  bool gained = false;                 ///< Theirs had something new.
  std::optional<std::string> to_send;  ///< A child of theirs, if ours had something new.
};

/// Makes this repository's notes the union of themselves and a commit of another's. It goes by the
/// content and not by the history, so that a note which somebody replaced loses no receipt.
NotesMerge merge_notes(const Location& location, Reader& reader,
                       const std::optional<std::string>& theirs);

}  // namespace verigate::runner::git
