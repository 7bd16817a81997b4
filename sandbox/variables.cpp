#include "sandbox/variables.hpp"

#include <fnmatch.h>

#include <re2/re2.h>

namespace verigate::sandbox {
namespace {

bool is_usual(const std::string& name) {
  static const RE2 kNames(
      // Who and where
      "PATH|HOME|USER|LOGNAME|SHELL|EMAIL|LANG|LANGUAGE|LC_.*|TZ|TERM|NO_COLOR|SOURCE_DATE_EPOCH|"
      "SSL_CERT_(?:FILE|DIR)|(?:CURL|REQUESTS)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO|"
      "XDG_(?:CACHE|CONFIG|DATA)_HOME|"
      "GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)|GIT_CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM)|"
      // Without CI, vitest's `.only` and a missing jest snapshot turn from failure into success.
      "CI|GITHUB_ACTIONS|GITLAB_CI|"
      // Without the rest, a build silently picks another compiler, interpreter, library or option.
      "CC|CXX|CPP|FC|AR|AS|LD|NM|RANLIB|STRIP|(?:C|CXX|CPP|F|LD|MAKE)FLAGS|LDLIBS|CPATH|"
      "(?:C|CPLUS)_INCLUDE_PATH|(?:LD_)?LIBRARY_PATH|CUDA_(?:HOME|PATH)|VCPKG_ROOT|CONAN_HOME|"
      "(?:PKG_CONFIG|CMAKE|CTEST|GTEST|CCACHE|OMP)_.*|(?:A|UB|T|M|L)SAN_.*|"
      "PYTHON.*|PYTEST_.*|PYENV_(?:ROOT|VERSION)|VIRTUAL_ENV|CONDA_(?:PREFIX|DEFAULT_ENV)|"
      "(?:UV|PIP)_CACHE_DIR|UV_(?:PYTHON.*|PROJECT_ENVIRONMENT)|"
      "NODE_(?:ENV|PATH|OPTIONS)|NVM_DIR|(?:VOLTA|PNPM|COREPACK)_HOME|(?i:npm_config_cache)|"
      "PLAYWRIGHT_BROWSERS_PATH|CARGO_.*|RUST(?:C|DOC|UP|FLAGS|_).*|CGO_.*|"
      "GO(?:ROOT|PATH|BIN|FLAGS|CACHE|MODCACHE|TMPDIR|OS|ARCH|AMD64|ENV|WORK|DEBUG|EXPERIMENT|"
      "TOOLCHAIN|PROXY|PRIVATE|111MODULE|MAXPROCS)|"
      "JAVA_(?:HOME.*|OPTS|TOOL_OPTIONS)|JDK_JAVA_OPTIONS|CLASSPATH|M2_HOME|MAVEN_(?:HOME|OPTS|"
      "ARGS)|"
      "GRADLE_(?:USER_HOME|OPTS)|ANDROID_HOME|DOTNET_ROOT|GEM_(?:HOME|PATH)|RBENV_(?:ROOT|VERSION)|"
      "RUBY(?:OPT|LIB)|BUNDLE_(?:PATH|GEMFILE|WITH|WITHOUT|FROZEN|DEPLOYMENT|APP_CONFIG)|BATS_LIB_"
      "PATH|"
      "PERL5LIB|(?:ASDF|MISE)_(?:DIR|DATA_DIR|.*_VERSION)|"
      "MISE_(?:(?:STATE|CONFIG|CACHE)_DIR|TRUSTED_CONFIG_PATHS|ENV)");
  return RE2::FullMatch(name, kNames) && !has_secret_name(name);
}

bool holds_credential(const std::string& name, const std::string& value) {
  if (name == "PATH" || value.find_first_of("=@") == std::string::npos) return false;
  // -DMAX_TOKEN=256 and -DUSE_PASSWORD=false are options.
  static const RE2 kCredential(
      R"(://[^/\s]*@|(?i:passw(?:or)?d|token|secret|(?:signing|api)_?key)[\w.-]*=(?:[^\s\d/]\S{5}|\d+[^\s\d]\S{4}))");
  return RE2::PartialMatch(value, kCredential);
}

/// Stricter than has_secret_name(): a variable that is wrongly left out can still be named in full.
bool may_be_credential(const std::string& name, const std::string& value, const std::string& key) {
  static const RE2 kInnocent("(?i)(?:MON|TUR|HOC|HOT)KEY|(?:BY|COM)PASS");
  static const RE2 kName(
      "(?i:KEYS?|PASS(?:CODE)?|PWD?|AUTH|AUTHORIZATION|BEARER|JWT|COOKIES?|CREDS?|WEBHOOK|DSN|"
      "(?:^|[_.-])PAT)(?:$|[^A-Za-z]|[A-Z][a-z])|^VERIGATE_");
  static const RE2 kValue("PRIVATE KEY-----|(?i:key|pwd)=[^\\s;]{6}", RE2::Latin1);
  std::string words = name;
  RE2::GlobalReplace(&words, kInnocent, "x");
  return has_secret_name(name) || RE2::PartialMatch(words, kName) ||
         holds_credential(name, value) || RE2::PartialMatch(value, kValue) ||
         (!key.empty() && value.find(key) != std::string::npos);
}

/// The gate sets these for each command, or they are the calling shell's or git's own.
bool is_of_this_process(const std::string& name) {
  static const RE2 kNames(
      "PATH|HOME|TMPDIR|OLDPWD|SHLVL|_|MAKEFLAGS|MFLAGS|(?i:(?:https?|all|no)_proxy)|"
      "GIT_(?:DIR|WORK_TREE|COMMON_DIR|INDEX_FILE|PREFIX|CONFIG_.*|.*OBJECT_DIRECTOR.*)");
  return RE2::FullMatch(name, kNames);
}

/// The jobserver's descriptors stay outside. Unless the flags were asked for, so do all but the
/// degree of parallelism: `make -i verify` must not make a check ignore its errors.
std::string usable_make_flags(const std::string& flags, bool asked_for) {
  static const RE2 kJobserver(R"(\s*--jobserver-\S*)");
  static const RE2 kJobs(R"((?:^|\s)(-j\d*)(?:\s|$))");
  std::string kept = flags;
  RE2::GlobalReplace(&kept, kJobserver, "");
  if (!asked_for && !RE2::PartialMatch(flags, kJobs, &kept)) return "";
  return kept;
}

}  // namespace

bool has_secret_name(const std::string& name) {
  static const RE2 kSecret(
      "(?i)TOKEN(?:S?$|[^IS])|SECRET|PASSW(?:OR)?D|PASSPHRASE|CREDENTIAL|APIKEY|PRIVATE_KEY|"
      "ACCESS_KEY|_(?:KEY|PAT|PASS|PWD|AUTH)$");
  return RE2::PartialMatch(name, kSecret);
}

Environment allowlisted(const Environment& host, const std::set<std::string>& also) {
  Environment environment = host;
  std::erase_if(environment, [&](const auto& variable) {
    return (!is_usual(variable.first) || holds_credential(variable.first, variable.second)) &&
           !also.contains(variable.first);
  });
  environment.emplace("PATH", kDefaultPath);
  if (const auto flags = environment.find("MAKEFLAGS"); flags != environment.end()) {
    flags->second = usable_make_flags(flags->second, also.contains("MAKEFLAGS"));
  }
  return environment;
}

Environment allowlisted_for_image(const Environment& host, const std::set<std::string>& also) {
  static const RE2 kNames(
      "CI|GITHUB_ACTIONS|GITLAB_CI|TERM|NO_COLOR|SOURCE_DATE_EPOCH|EMAIL|"
      "GIT_(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL)");
  Environment environment = allowlisted(host, also);
  std::erase_if(environment, [&](const auto& variable) {
    return !RE2::FullMatch(variable.first, kNames) && !also.contains(variable.first);
  });
  return environment;
}

std::set<std::string> expand_names(const std::set<std::string>& patterns, const Environment& host) {
  std::string key = value_of(host, "VERIGATE_KEY");
  key.erase(key.find_last_not_of(" \t\r\n") + 1).erase(0, key.find_first_not_of(" \t\r\n"));
  std::set<std::string> names;
  for (const std::string& pattern : patterns) {
    if (pattern.find('*') == std::string::npos) {
      names.insert(pattern);
      continue;
    }
    for (const auto& [name, value] : host) {
      if (fnmatch(pattern.c_str(), name.c_str(), 0) == 0 && !may_be_credential(name, value, key) &&
          !is_of_this_process(name))
        names.insert(name);
    }
  }
  return names;
}

std::vector<std::string> withheld_variables(const Environment& host) {
  std::vector<std::string> names;
  for (const auto& [name, value] : host) {
    if (name != "MAKEFLAGS" && is_usual(name) && holds_credential(name, value))
      names.push_back(name);
  }
  return names;
}

}  // namespace verigate::sandbox
