// Receipts in git notes, one to a line, so that git's cat_sort_uniq strategy can merge them.

#pragma once

#include <vector>

#include "receipts/verification.hpp"
#include "runner/git/revision.hpp"

namespace verigate::runner::git {

/// Also attaches it to the commit's tree, by which an amended or squashed commit finds it.
void attach_receipt(const Revision& revision, const receipts::Envelope& envelope);

std::vector<receipts::Evidence> attached_receipts(const Revision& revision);

}  // namespace verigate::runner::git
