#pragma once

namespace verigate::sandbox {

/// Makes what the first sandbox of a process would otherwise have to make. It starts nothing, and
/// is meant for a thread that has nothing else to do.
void warm_up();

}  // namespace verigate::sandbox
