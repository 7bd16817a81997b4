#pragma once

#include "runner/commands/detect/detectors.hpp"

// What several detectors do in the same way.
namespace verigate::runner::detect {

inline constexpr const char* kReports = ".test-reports/";

void append(Words& list, const Words& more);
bool holds(const Words& list, const std::string& item);
/// The words that are not empty, with spaces between them.
std::string line_of(Words words);
/// A pattern in gitignore syntax, as the folder above must write it.
std::string moved_below(const std::string& folder, const std::string& pattern);
/// The shell command, run in a subshell in that folder.
std::string in_folder(const std::string& folder, const std::string& command);
bool has_check(const Proposal& proposal, const std::string& name);

/// A check named test, whose command writes the file `report` below kReports.
Check reporting_test(const std::string& command, const std::string& report);

/// The project's CI files, hooks and task files, without comments. They show which tools it uses.
std::string automation(const ProjectFolder& folder);

bool is_installed(const std::string& program, const Options& options);
/// Adds the check if its program will be there, and otherwise a note.
void add_if(bool is_there, const std::string& program, Check check, Proposal& proposal);

/// The start of a pipeline that gives a program the project's own files with these endings.
/// `ignored` are the matrix's ignore patterns, which git does not know.
std::string for_own_files(const ProjectFolder& folder, const Words& endings,
                          const Words& ignored = {});

/// An ignore pattern for the output of each module. One that matched at any depth would also hide a
/// source folder of that name.
Words in_each_module(const ProjectFolder& folder, const std::string& marker, const Words& outputs);

/// The usual folder, unless that is there and holds something else, such as build scripts.
std::string build_folder(const ProjectFolder& folder, const std::string& usual,
                         const std::string& sign);

/// Adds the files that the inputs name where `mention` matches, and those that these name in turn.
/// The pattern's group is text whose words are paths from the folder of the file that it is in.
void add_mentioned(const ProjectFolder& folder, const std::string& mention, Words& inputs);

/// For a lockfile that the installer writes: unless it is committed, it is one of its outputs.
void add_lockfile(const ProjectFolder& folder, const std::string& name, Proposal& proposal);
bool is_committed(const ProjectFolder& folder, const std::string& name);

}  // namespace verigate::runner::detect
