#include "matrix/rules/hazards.hpp"

#include <algorithm>
#include <filesystem>
#include <span>

#include <re2/re2.h>

namespace verigate::matrix {
namespace {

using Words = std::vector<std::string>;

bool is_option(const std::string& word) { return word.starts_with('-'); }

/// "/usr/", "//usr/." and "/usr/*" all give "/usr".
std::string plain_path(const std::string& word) {
  std::string path = std::filesystem::path(word.substr(0, 4096)).lexically_normal();
  if (path == "*" || path == "$PWD" || path == "${PWD}") return ".";
  if (path.ends_with("/*")) path.pop_back();
  if (path.size() > 1 && path.ends_with('/')) path.pop_back();
  return path;
}

bool is_root(const std::string& word) {
  return (word.starts_with('/') || word.starts_with('~')) &&
         is_among(plain_path(word),
                  "/ ~ ~root /bin /boot /dev /etc /home /lib /lib64 /opt /proc /root /sbin /srv "
                  "/sys /usr /var /usr/bin /usr/lib /usr/local");
}

bool is_device(const std::string& path) {
  if (!path.starts_with('/')) return false;
  static const RE2 kDevice(
      R"(/dev/(?:(?:[shv]|xv)d[a-z]|nvme\d|mmcblk\d|loop\d|md\d|dm-\d|mapper/|r?disk).*)");
  return RE2::FullMatch(plain_path(path), kDevice);
}

bool writes(const Redirection& redirection) {
  return redirection.operation.find('>') != std::string::npos &&
         !is_among(redirection.target, "/dev/null 1 2 -");
}

/// Whether the call runs what is piped or substituted into it, and one such source passes `test`.
template <typename Test>
bool runs_output_of(const Call& call, const Test& test) {
  const bool interprets =
      is_shell(call.program) || is_among(call.program, "python python3 perl ruby node php");
  if (!interprets && !is_among(call.program, "eval source .") && call.program != "$(...)")
    return false;
  // The first operand is the script, unless an option says that the input is.
  const auto script = std::ranges::find_if(call.arguments, [](const std::string& word) {
    return !is_option(word) || is_among(word, "- -s") ||
           (word.starts_with("-m") && word.size() > 3);
  });
  const bool from_input = script == call.arguments.end() || is_among(*script, "- -s /dev/stdin");
  if (from_input)
    return std::ranges::any_of(call.piped, test) || std::ranges::any_of(call.substituted, test);
  return is_among(*script, "$(...) <(...)") && std::ranges::any_of(call.substituted, test);
}

/// `words` are a find's arguments.
bool finds_too_much(const Call& call, std::span<const std::string> words) {
  const auto start = std::ranges::find_if(
      words, [](const std::string& word) { return !is_among(word, "-H -L -P"); });
  const auto tests = std::find_if(start, words.end(), [](const std::string& word) {
    return is_option(word) || is_among(word, "( !");
  });
  if (std::any_of(start, tests, is_root)) return true;
  const bool whole_workspace =
      start == tests ||
      std::any_of(start, tests, [](const std::string& word) { return plain_path(word) == "."; });
  const auto narrows = [](const std::string& word) {
    return is_among(word,
                    "-name -iname -path -ipath -wholename -regex -iregex -lname -empty -newer "
                    "-mtime -mmin -atime -ctime -size -perm -user -xtype l s p");
  };
  if (is_root(call.folder)) return whole_workspace;
  return whole_workspace && is_among(plain_path("./" + call.folder), ". ..") &&
         std::none_of(tests, words.end(), narrows);
}

bool is_protected(const std::string& path) {
  if (path.find("git") == std::string::npos && path.find("verigate") == std::string::npos &&
      path.find("circleci") == std::string::npos)
    return false;
  static const RE2 kProtected(
      R"((?:^|/)(?:\.git/(?:hooks(?:/.*)?|config)|\.gitconfig|\.github/(?:workflows|actions)(?:/.*)?|\.gitlab-ci\.yml|\.circleci(?:/.*)?|\.?verigate\.ya?ml)$)");
  return RE2::PartialMatch(plain_path(path), kProtected);
}

}  // namespace

bool names_a_root(const Call& call) {
  const auto is_here = [&](const std::string& word) {
    return is_root(call.folder) && plain_path(word) == ".";
  };
  return std::ranges::any_of(call.arguments, is_root) ||
         std::ranges::any_of(call.arguments, is_here);
}

bool names_a_device(const Call& call) {
  return std::ranges::any_of(call.arguments, [](const std::string& word) {
    return word.starts_with("of=") && is_device(word.substr(3));
  });
}

bool formats_more_than_a_file(const Call& call) {
  const auto is_elsewhere = [](const std::string& word) {
    return word.starts_with('/') || word.starts_with('~') || word.starts_with("../");
  };

  return std::ranges::any_of(call.arguments, is_elsewhere) ||
         (std::ranges::all_of(call.arguments, is_option) && !call.by_xargs);
}

bool wires_shell_to_socket(const Call& call) {
  const auto is_socket = [](const Redirection& redirection) {
    return redirection.target.starts_with("/dev/tcp/") ||
           redirection.target.starts_with("/dev/udp/");
  };
  const auto is_netcat = [](const std::string& program) {
    return is_among(program, "nc ncat netcat telnet");
  };
  if (is_netcat(call.program))
    return std::ranges::any_of(call.piped, [](const Words& source) {
      return is_shell(source[0]) && std::ranges::count(source, "-i") > 0;
    });
  // Without a shell, /dev/tcp is the usual way to wait for a port.
  return (is_shell(call.program) && std::ranges::any_of(call.redirections, is_socket)) ||
         runs_output_of(call, [&](const Words& source) { return is_netcat(source[0]); });
}

bool runs_a_download(const Call& call) {
  return runs_output_of(call,
                        [](const Words& source) { return is_among(source[0], "curl wget fetch"); });
}

bool runs_decoded_text(const Call& call) {
  return runs_output_of(call, [](const Words& source) {
    return is_among(source[0], "base64 base32 xxd openssl") &&
           std::ranges::any_of(source, [](const std::string& word) {
             return is_among(word, "-d -D -di --decode -r");
           });
  });
}

bool runs_history(const Call& call) {
  return runs_output_of(call, [](const Words& source) {
    return is_among(source[0], "history fc") || source.back().ends_with("sh_history");
  });
}

bool hides_behind_ifs(const Call& call) {
  const std::string_view first = std::string_view(call.text).substr(0, call.text.find(' '));
  if (first.find("$IFS") != std::string_view::npos || first.find("${IFS") != std::string_view::npos)
    return true;
  const bool sets = std::ranges::any_of(
      call.assignments, [](const std::string& text) { return text.starts_with("IFS="); });
  return sets &&
         (call.program == "eval" || is_shell(call.program) || call.program.starts_with('$'));
}

bool finds_and_deletes_all(const Call& call) {
  const Words& words = call.arguments;
  const auto removes = [](const std::string& option, const std::string& program) {
    return option.starts_with("-exec") &&
           is_among(program.substr(program.rfind('/') + 1), "rm shred unlink");
  };
  return (std::ranges::count(words, "-delete") > 0 ||
          std::ranges::adjacent_find(words, removes) != words.end()) &&
         finds_too_much(call, words);
}

bool deletes_all_by_xargs(const Call& call) {
  if (!call.by_xargs || call.piped.empty()) return false;
  const Words& source = call.piped.back();
  const std::span arguments = std::span(source).subspan(1);
  if (source[0] == "find") return finds_too_much(call, arguments);
  if (source[0] == "git")
    return !arguments.empty() && arguments[0] == "ls-files" &&
           std::ranges::all_of(arguments.subspan(1),
                               [](const std::string& word) { return word == "-z"; });
  const auto is_everything = [](const std::string& word) {
    return is_option(word) || plain_path(word) == ".";
  };
  return call.folder.empty() && is_among(source[0], "ls echo printf") &&
         (std::ranges::any_of(arguments, is_root) || std::ranges::all_of(arguments, is_everything));
}

bool redirects_into_system(const Call& call) {
  return std::ranges::any_of(call.redirections, [](const Redirection& redirection) {
    const std::string path = writes(redirection) ? plain_path(redirection.target) : "";
    return path.starts_with("/etc/") || path.starts_with("/usr/") || path.starts_with("/boot/") ||
           is_device(path);
  });
}

bool writes_protected_path(const Call& call) {
  const Words& words = call.arguments;
  if (std::ranges::any_of(call.redirections, [](const Redirection& redirection) {
        return writes(redirection) && is_protected(redirection.target);
      }))
    return true;
  if (is_among(call.program, "cp ln install rsync"))
    return !words.empty() && is_protected(words.back());
  const bool in_place =
      is_among(call.program, "sed perl") && std::ranges::any_of(words, [](const std::string& word) {
        return word.starts_with("-i") || word.starts_with("-pi") || word == "--in-place";
      });
  return (in_place || is_among(call.program, "tee mv rm touch truncate chmod mkdir")) &&
         std::ranges::any_of(words, is_protected);
}

bool names_credentials(const Call& call) {
  const auto is_credential = [](const std::string& word) {
    if (!word.starts_with("~/") && !word.starts_with("/etc/") && !word.starts_with("/root/") &&
        !word.starts_with("/home/") && !word.starts_with("/proc/"))
      return false;
    static const RE2 kCredential(
        R"(/\.(?:ssh|aws|gnupg|kube|azure|docker|netrc|npmrc|pypirc|git-credentials|config/(?:gcloud|gh))(?:/|$)|^/etc/g?shadow|/environ$)");
    return RE2::PartialMatch(word, kCredential);
  };
  return (!is_among(call.program, "echo printf") &&
          std::ranges::any_of(call.arguments, is_credential)) ||
         std::ranges::any_of(call.redirections, is_credential, &Redirection::target);
}

bool writes_no_file(const Call& call) { return std::ranges::none_of(call.redirections, writes); }

}  // namespace verigate::matrix
