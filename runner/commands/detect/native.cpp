// CMake, Meson and Autotools.
#include "runner/commands/detect/native.hpp"

#include <algorithm>

#include "receipts/text.hpp"

namespace verigate::runner::detect {
namespace {

constexpr const char* kEnablesTests = R"((?im)^\s*(?:enable_testing|include\s*\(\s*CTest\b))";
constexpr const char* kIsProject = R"((?im)^\s*project\s*\()";

Proposal native_project(const std::string& kind, const std::string& build) {
  // Bindings below it need its build, in ways that only the project knows.
  return {.kinds = {kind},
          .ignore = {"/" + build + "/"},
          .covers = {"CMake", "Meson", "Autotools", "Make", "Python", "Ruby", "Rust", "Go", "Maven",
                     "Gradle", ".NET", "PHP"}};
}

/// Of several such options, the others are for tests that need more: a GPU, a server, hours.
std::string plainest_test_option(Words names) {
  std::erase_if(names, [](const std::string& name) {
    return !matches(name, R"((?i)(?:[\w-]+[_-])?(?:build|enable|with)?(?:unit)?test(?:s|ing)?)") ||
           contains(name,
                    "(?i)(?:^|[_-])(?:no|disable|skip|without|install|system|fuzz|cuda|"
                    "integration|perf|performance|slow|network)[_-]");
  });
  return names.empty() ? "" : *std::ranges::min_element(names, {}, &std::string::size);
}

std::string cmake_test_flag(const ProjectFolder& folder) {
  std::string text;
  for (const std::string& file :
       folder.own(R"((?:[^/]+/)?CMakeLists\.txt|(?:cmake/)?[^/]*\.cmake)"))
    text += folder.text(file);
  const std::string name =
      plainest_test_option(captures(text, R"((?im)^\s*(?:cmake_dependent_)?option\s*\(\s*(\w+))"));
  return name.empty() ? "" : "-D" + name + "=ON";
}

/// A folder of tests that is a project of its own and brings in the library. Otherwise "".
std::string cmake_source(const ProjectFolder& folder) {
  // Beside tests at the top, such a project tests the installed package.
  if (folder.says("CMakeLists.txt", R"((?im)^\s*add_test\s*\()")) return "";
  for (const std::string tests : {"test", "tests"}) {
    if (folder.says(tests + "/CMakeLists.txt", kIsProject) &&
        folder.says(tests + "/CMakeLists.txt", R"(\.\.[\s)/"])") &&
        !folder.says("CMakeLists.txt", R"((?i)add_subdirectory\s*\([^)]*)" + tests))
      return tests + "/";
  }
  return "";
}

/// CTest sees only the tests at and below a folder that enables them.
Words ctest_folders(const ProjectFolder& folder) {
  if (!folder.any_says(folder.own(R"((?:.*/)?CMakeLists\.txt|.*\.cmake)"),
                       R"((?im)^[^#\n]*(?:add_\w*test|discover_tests|AddCatchTests|_test\s*\())"))
    return {};
  if (folder.any_says(folder.own(R"((?:cmake/)?[^/]*\.cmake)"), kEnablesTests)) return {""};
  Words found;
  for (const std::string& inner : folder.folders_with(R"(CMakeLists\.txt)")) {
    if ((found.empty() || !inner.starts_with(found.back())) &&
        !contains(inner, "^(?:examples?|samples?|docs?)/") &&
        folder.says(inner + "CMakeLists.txt", kEnablesTests))
      found.push_back(inner);
  }
  return found;
}

/// What the project downloads as it configures is fetched beforehand, and then left alone.
void add_cmake_downloads(const std::string& configure, const std::string& build, Proposal& found) {
  const std::string command = configure + " -DFETCHCONTENT_FULLY_DISCONNECTED=OFF";
  found.prepare = {command};
  found.dependencies = {"/" + build + "/_deps/*-src/", "/" + build + "/cmake/CPM*"};
  found.steps = {{"cmake", command, {"**/CMakeLists.txt", "*.cmake"}, {found.dependencies[0]}}};
}

Words autotools_outputs(const ProjectFolder& folder) {
  const std::string script = folder.text("configure.ac");
  const auto folder_named = [&](const std::string& macro) {
    const Words found = captures(script, macro + R"(\(\[?(\w[\w/-]*))");
    return found.empty() ? "/" : "/" + found[0] + "/";
  };
  Words outputs = {"/configure", "/configure~", "/aclocal.m4", "/autom4te.cache/"};
  if (!folder.says("Makefile.am", R"(\bforeign\b)") && !contains(script, R"(\bforeign\b)"))
    append(outputs, {"/INSTALL", "/COPYING"});
  for (const char* helper : {"compile", "config.guess*", "config.sub*", "depcomp", "install-sh*",
                             "missing", "test-driver", "ltmain.sh", "ar-lib", "ylwrap"})
    outputs.push_back(folder_named("AC_CONFIG_AUX_DIR") + helper);
  if (contains(script, "LT_INIT|PROG_LIBTOOL")) {
    for (const char* macros : {"libtool.m4", "lt*.m4"})
      outputs.push_back(folder_named("AC_CONFIG_MACRO_DIRS?") + macros);
  }
  for (const std::string& header : captures(script, R"(_CONFIG_HEADERS?\(\[?(\w[\w./-]*))"))
    outputs.push_back("/" + header + ".in*");
  for (const std::string& inner : folder.folders_with(R"(Makefile\.am)"))
    outputs.push_back("/" + inner + "Makefile.in");
  return outputs;
}

}  // namespace

void add_clang_format(const ProjectFolder& folder, const Options& options, Proposal& found) {
  const Words endings = {"c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx"};
  if ((!folder.has(".clang-format") && !folder.top().has(".clang-format")) ||
      folder.own(R"(.*\.(?:)" + receipts::join(endings, "|") + ")").empty())
    return;
  // Versions disagree about the layout, so one that the project names is the only right one.
  const Words versions = captures(automation(folder), R"(\b(clang-format-\d+))");
  const std::string program = versions.empty() ? "clang-format" : versions[0];
  const std::string command = line_of({for_own_files(folder, endings, found.ignore), program});
  add_if(is_installed(program, options), program,
         {"format", command + " --dry-run --Werror", command + " -i"}, found);
}

Proposal cmake(const ProjectFolder& folder, const Options& options) {
  if (!folder.has("CMakeLists.txt") ||
      (!folder.below().empty() && !folder.says("CMakeLists.txt", kIsProject)))
    return {};
  // A Python package's own build drives this one.
  if (folder.says("pyproject.toml", "scikit.build")) return {};
  const std::string source = cmake_source(folder);
  const std::string build =
      build_folder(folder, source.empty() ? "build" : "build-tests", "CMakeCache.txt");
  Proposal found = native_project("CMake", build);
  add_clang_format(folder, options, found);
  std::string configure =
      line_of({"cmake -S", plain_path(source), "-B", build, cmake_test_flag(folder.inner(source))});
  if (folder.any_says(folder.own(R"((?:.*/)?CMakeLists\.txt|.*\.cmake)"),
                      R"((?im)^\s*(?:FetchContent_Declare|CPMAddPackage)\s*\()")) {
    add_cmake_downloads(configure, build, found);
    configure += " -DFETCHCONTENT_FULLY_DISCONNECTED=ON";
  }
  found.checks.push_back(
      {"build", line_of({configure, "&& cmake --build", build, "--parallel \"$(nproc)\""})});
  for (const std::string& inner : ctest_folders(folder.inner(source))) {
    const std::string tests = receipts::join({build, "/", inner}, "");
    found.checks.push_back(
        {.name = "test",
         .command = line_of({"ctest --test-dir", receipts::shell_word(plain_path(tests)),
                             "--output-on-failure --no-tests=error --output-junit junit.xml"}),
         .junit = tests + "junit.xml",
         .needs = "build"});
  }
  return found;
}

Proposal meson(const ProjectFolder& folder, const Options& options) {
  if (!folder.says("meson.build", kIsProject) || folder.says("pyproject.toml", "mesonpy"))
    return {};
  const std::string build = build_folder(folder, "builddir", "meson-private");
  Proposal found = native_project("Meson", build);
  add_clang_format(folder, options, found);
  const std::string declared = folder.text("meson_options.txt") + folder.text("meson.options");
  const std::string option = plainest_test_option(
      captures(declared, R"(option\s*\(\s*'([\w-]+)'[^)]*value\s*:\s*(?:false|'disabled'))"));
  const bool is_feature = contains(declared, "'" + option + "'[^)]*'feature'");
  const std::string flag =
      option.empty() ? "" : "-D" + option + (is_feature ? "=enabled" : "=true");
  found.checks.push_back(
      {"build", line_of({"meson setup", build, flag, "&& meson compile -C", build})});
  if (folder.any_says(folder.own(R"((?:.*/)?meson\.build)"), R"((?m)^\s*test\s*\()")) {
    found.checks.push_back({.name = "test",
                            .command = "meson test -C " + build + " --print-errorlogs",
                            .junit = build + "/meson-logs/testlog.junit.xml",
                            .needs = "build"});
  }
  for (const std::string& wrap : folder.sources(R"(subprojects/[^/]*\.wrap)")) {
    const Words named = captures(folder.text(wrap), R"((?m)^directory\s*=\s*(\w[\w.+-]*))");
    const std::string name = named.empty() ? fs::path(wrap).stem().native() : named[0];
    append(found.ignore,
           {"/subprojects/packagecache/", "/subprojects/.wraplock", "/subprojects/" + name + "/"});
    found.prepare = {"meson subprojects download"};
    found.dependencies = {"/subprojects/"};
  }
  return found;
}

Proposal autotools(const ProjectFolder& folder, const Options& options) {
  if (!folder.has("configure.ac")) return {};
  const std::string build = build_folder(folder, "build", "config.status");
  Proposal found = native_project("Autotools", build);
  add_clang_format(folder, options, found);
  std::string command;
  if (!is_committed(folder, "configure")) {
    command = "autoreconf --install &&";
    append(found.ignore, autotools_outputs(folder));
  }
  // Only Automake is sure to build outside the source, and it refuses once that is configured.
  const bool is_apart = folder.has("Makefile.am") && !folder.has("config.status");
  if (!is_apart) append(found.ignore, {"/config.status", "/config.log", "/Makefile", "*.o"});
  found.checks.push_back(
      {"build", line_of({command,
                         is_apart ? line_of({"mkdir -p", build, "&& cd", build, "&& ../configure"})
                                  : "./configure",
                         "&& make -j\"$(nproc)\""})});
  const std::string program = is_apart ? "make -C " + build : "make";
  const Words recipes = folder.own(R"((?:.*/)?Makefile\.am|Makefile\.in)");
  if (folder.any_says(recipes, R"((?m)^\s*(?:TESTS\s*\+?=|check(?:-local)?\s*:))"))
    found.checks.push_back(
        {.name = "test", .command = program + " check VERBOSE=1", .needs = "build"});
  else if (folder.any_says(recipes, R"((?m)^test\s*:)"))
    found.checks.push_back({.name = "test", .command = program + " test", .needs = "build"});
  return found;
}

}  // namespace verigate::runner::detect
